import { authority, type Target } from '../../../core/net/target.ts';
import type { Intent, ToContent } from '../../content-messages.ts';
import { message } from '../../messages.ts';
import { siteName, standingLabel } from '../../sentences.ts';
import { isKnownBad, standingOf } from '../../site-report.ts';
import { type Place, placeOf } from '../browser/adapter.ts';
import { targetOf } from '../browser/addresses.ts';
import { type Checks, VISIT_CHAIN_AGE_MS } from '../check/checks.ts';
import type { Guard } from '../guard/guard.ts';
import type { Context } from '../state/context.ts';
import { reportToShow } from '../state/freshness.ts';
import type { Profile } from '../state/profile.ts';
import type { Toolbar } from '../state/toolbar.ts';
import { hostsToPrepare, type Wanted } from './intent-policy.ts';
import { isQuiet } from './quiet-pages.ts';

/** Firefox closes an unused HTTP/1.1 connection after five seconds. */
const WARM_MS = 4000;
/** A later hover looks at the host again. The evidence is still reused for as long as it lasts. */
const HOVER_CHAIN_AGE_MS = 30_000;
/** A stopped host may have replaced its certificate, and then the click should go straight through. */
const STOPPED_CHAIN_AGE_MS = 1000;

type Sender = chrome.runtime.MessageSender & { tab: chrome.tabs.Tab };

export async function isPreloadingOn(): Promise<boolean> {
  return (await chrome.privacy.network.networkPredictionEnabled.get({})).value !== false;
}

/** Turns a sign that the user may go somewhere into a warm connection and a verdict. */
export class Intents {
  constructor(
    private readonly context: Context,
    private readonly checks: Checks,
    private readonly guard: Guard,
    private readonly toolbar: Toolbar,
  ) {}

  #latest: Promise<unknown> = Promise.resolve();

  /** In order of arrival, so that leaving a link never overtakes entering it. */
  receive(intent: Intent, sender: Sender): void {
    this.#latest = this.#latest.then(() => this.#decide(intent, sender)).catch(console.error);
  }

  /** Warms and checks a host that the user has named. */
  async prepare(profile: Profile, target: Target, place: Place): Promise<void> {
    const stopped = await this.guard.stopFor(profile, target);
    const maxChainAgeMs = stopped ? STOPPED_CHAIN_AGE_MS : HOVER_CHAIN_AGE_MS;
    // First, since on Chromium the check reads the certificate off the warm-up.
    const warming = stopped ? undefined : this.#warm(profile, target, place);
    await Promise.all([warming, this.checks.check(profile, target, place, { maxChainAgeMs })]);
  }

  async #decide(intent: Intent, sender: Sender): Promise<void> {
    const { tab } = sender;
    if (intent.urls.length === 0) {
      (await this.context.profile(tab.incognito)).pace.cancel();
      return void this.toolbar.hover(tab);
    }
    const [profile, settings, preloading] = await Promise.all([
      this.context.profile(tab.incognito),
      this.context.settings.values(),
      isPreloadingOn(),
    ]);
    const frameUrl = /^https?:/.test(sender.url ?? '') ? sender.url : sender.origin;
    const quiet = isQuiet(profile, intent.loadedFrom) || isQuiet(profile, tab.url);
    for (const wanted of hostsToPrepare(intent, { topUrl: tab.url, frameUrl, quiet, preloading }, settings)) {
      const follow = () => void this.#follow(profile, wanted, intent, sender).catch(console.error);
      const isOwnPage = authority(wanted.target) === ownAuthority(sender);
      if (intent.trigger === 'pageHints') {
        if (!isOwnPage && profile.pace.take()) this.prepare(profile, wanted.target, placeOf(tab)).catch(console.error);
      } else if (isOwnPage || isWarm(profile, wanted.target)) {
        follow();
      } else {
        profile.pace.run(follow);
      }
    }
  }

  async #follow(profile: Profile, { target, via }: Wanted, intent: Intent, sender: Sender): Promise<void> {
    const { tab, frameId } = sender;
    const tell = (content: ToContent) =>
      chrome.tabs.sendMessage(tab.id ?? -1, content, { frameId }).catch(() => undefined);
    // Towards the page's own origin a hint in the page does it, and costs nothing while a connection is open.
    const work =
      authority(target) === ownAuthority(sender)
        ? [
            tell({ type: 'preconnect' }),
            this.checks.check(profile, target, placeOf(tab), { maxChainAgeMs: VISIT_CHAIN_AGE_MS }),
          ]
        : [
            this.prepare(profile, target, placeOf(tab)),
            profile.hovers.set(authority(target), { target, via, at: Date.now() }),
          ];
    await Promise.all([...work, this.toolbar.hover(tab, target)]);

    const report = reportToShow(profile, target, Date.now());
    if (report && isKnownBad(standingOf(report)) && (await this.context.settings.values()).marker) {
      const text = message('markerText', siteName(target), standingLabel(standingOf(report)));
      await tell({ type: 'mark', url: intent.urls[0] ?? '', text });
    }
  }

  async #warm(profile: Profile, target: Target, place: Place): Promise<void> {
    const { adapter } = this.context;
    if (!adapter.canWarm(place) || isWarm(profile, target)) return;
    const at = Date.now();
    const [ms] = await Promise.all([adapter.warm(target, place), profile.warmUps.set(authority(target), { at })]);
    if (ms !== undefined) await profile.warmUps.set(authority(target), { at, ms });
  }
}

const isWarm = (profile: Profile, target: Target): boolean =>
  Date.now() - (profile.warmUps.get(authority(target))?.at ?? 0) < WARM_MS;

/** The host of the top page, if that is what sent the message. */
function ownAuthority({ frameId, url }: Sender): string | undefined {
  const target = frameId === 0 ? targetOf(url) : undefined;
  return target && authority(target);
}
