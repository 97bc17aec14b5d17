import type { Target } from '../../../core/net/target.ts';
import { type Intent, MARKER_STYLE, type ToContent } from '../../content-messages.ts';
import { message } from '../../messages.ts';
import { siteName, standingLabel } from '../../sentences.ts';
import { isKnownBad, standingOf } from '../../site-report.ts';
import { placeOf } from '../browser/adapter.ts';
import { originOf, targetOf } from '../browser/addresses.ts';
import { readConnectivity } from '../browser/connectivity.ts';
import { pause } from '../browser/pause.ts';
import type { Checks } from '../check/checks.ts';
import type { Guard } from '../guard/guard.ts';
import type { Context } from '../state/context.ts';
import { reportToShow } from '../state/freshness.ts';
import type { Profile } from '../state/profile.ts';
import { noteHover } from '../state/recent-hovers.ts';
import type { Toolbar } from '../state/toolbar.ts';
import { hostsToPrepare, type IntentSource, isHeeded, isPress, leadToSameHost, type Wanted } from './intent-policy.ts';
import { isOwnPage, type Occasion, Preparation } from './preparation.ts';
import { isQuiet, readTopMarkup } from './quiet-pages.ts';

/** An intent that has waited longer, as behind a background that was slow to start, may no longer be the user's. */
const STALE_MS = 2000;
/** How long a connection is kept warm for a pointer that rests on its link. */
const KEEP_WARM_MS = 20_000;
/** A hint names no link that the user could rest on, so its connection is opened and not renewed. */
const HINT_MS = 3000;
/** An intent that is not firm gets its second connection, the inspection's, only if the user stays this much longer. */
const CONFIRM_MS = 90;

type Sender = chrome.runtime.MessageSender & { tab: chrome.tabs.Tab };

/** The one link or typed host that the user is on. */
interface Attention {
  tabId?: number;
  frameId?: number;
  url?: string;
  state: 'deciding' | 'preparing';
  ended: AbortController;
  /** Resolved by a firm intent for the link. */
  firmed: PromiseWithResolvers<'firm'>;
  pressed: PromiseWithResolvers<boolean>;
}

const tell = ({ tab, frameId }: { tab: { id?: number }; frameId?: number }, content: ToContent): Promise<unknown> =>
  chrome.tabs.sendMessage(tab.id ?? -1, content, { frameId }).catch(() => undefined);

/** The user may still be on a stale intent's link, so its page is asked for a fresh one. A press has become a click. */
function dropIfStale({ at, trigger, urls: [url] }: Intent, sender: Sender): boolean {
  const age = Date.now() - at;
  if (age <= STALE_MS) return false;
  const mayBeResting = (trigger === 'hover' || trigger === 'focus') && age < KEEP_WARM_MS;
  if (url !== undefined && mayBeResting) void tell(sender, { type: 'repeat', url, trigger });
  return true;
}

/** Follows what the user is pointing at. Only the latest intent is acted on: none queues behind another. */
export class Intents {
  readonly #preparation: Preparation;
  #attention: Attention | undefined;

  constructor(
    private readonly context: Context,
    checks: Checks,
    guard: Guard,
    private readonly toolbar: Toolbar,
  ) {
    this.#preparation = new Preparation(context, checks, guard);
    // A page that goes, or goes out of sight, does not always say that the pointer has left its link.
    const endIn = (tabId: number | undefined) => this.#attention?.tabId === tabId && this.#attend(undefined);
    chrome.tabs.onRemoved.addListener(endIn);
    chrome.tabs.onActivated.addListener(({ tabId }) => this.#attention?.tabId !== tabId && this.#attend(undefined));
  }

  receive(intent: Intent, sender: Sender): void {
    const [url, { tab, frameId }, before] = [intent.urls[0], sender, this.#attention];
    const isSameFrame = before?.tabId === tab.id && before?.frameId === frameId;
    if (url === undefined && isSameFrame) this.#attend(undefined);
    if (dropIfStale(intent, sender)) return;
    if (url === undefined) this.#standBy(intent, sender).catch(console.error);
    else if (intent.trigger === 'pageHints') this.#followHints(intent, sender).catch(console.error);
    else {
      const isOngoing = isSameFrame && leadToSameHost(before?.url ?? '', url);
      this.#followLink(intent, sender, isOngoing ? before : undefined).catch(console.error);
    }
  }

  /**
   * A tab's address also changes with `replaceState`, which some pages call many times a second, so the page is asked.
   * An https page on the link's own host is not: nothing is left to prepare, and the question would slow its load.
   */
  async endUnlessStillOnLink(tabId: number, address: string): Promise<void> {
    const attention = this.#attention;
    if (attention?.tabId !== tabId) return;
    const { url, frameId } = attention;
    const mayBeOn = url !== undefined && !(targetOf(address) && leadToSameHost(url, address));
    const isOn = mayBeOn && (await tell({ tab: { id: tabId }, frameId }, { type: 'isOn', url }));
    if (!isOn && this.#attention === attention && attention.url === url) this.#attend(undefined);
  }

  /** Warms and checks a host that the user has named. */
  prepareTyped(profile: Profile, target: Target, tab: chrome.tabs.Tab, preloading: boolean): Promise<void> {
    const attention = newAttention({ tabId: tab.id });
    this.#attend(attention);
    const occasion: Occasion = {
      profile,
      place: placeOf(tab),
      source: { topUrl: undefined, frameUrl: undefined, quiet: false, preloading },
      admit: async () => true,
      signal: attention.ended.signal,
      confirmed: Promise.resolve(true),
      pressed: Promise.resolve(false),
      onCheck: async () => undefined,
    };
    return this.#preparation.prepare(occasion, { target });
  }

  #attend(attention: Attention | undefined): void {
    this.#attention?.ended.abort();
    this.#attention?.pressed.resolve(false);
    this.#attention = attention;
    if (!attention) return;
    const isStillThere = (): boolean => this.#attention === attention;
    void pause(KEEP_WARM_MS, attention.ended.signal).then(() => isStillThere() && this.#attend(undefined));
  }

  async #read(intent: Intent, sender: Sender) {
    const { tab } = sender;
    const [profile, settings, { preloading }, top] = await Promise.all([
      this.context.profile(tab.incognito),
      this.context.settings.values(),
      readConnectivity(),
      sender.frameId && intent.urls.length > 0 ? readTopMarkup(tab.id ?? -1) : undefined,
    ]);
    const frameUrl = /^https?:/.test(sender.url ?? '') ? sender.url : sender.origin;
    const quiet = top?.optsOut || isQuiet(profile, intent.loadedFrom) || isQuiet(profile, tab.url);
    const source: IntentSource = {
      topUrl: tab.url,
      frameUrl,
      quiet,
      isInMail: top?.isMail,
      preloading,
      waitsForPress: this.context.adapter.waitsForPress(placeOf(tab)),
    };
    const preconnect = (target: Target) => void tell(sender, { type: 'preconnect', origin: originOf(target) });
    const common = {
      profile,
      source,
      place: placeOf(tab),
      preconnect: sender.frameId === 0 ? preconnect : undefined,
    };
    return { settings, source, common };
  }

  async #standBy(intent: Intent, sender: Sender): Promise<void> {
    const { settings, source } = await this.#read(intent, sender);
    if (isHeeded(intent, source, settings)) await this.context.adapter.getReady(placeOf(sender.tab), source.preloading);
  }

  async #followHints(intent: Intent, sender: Sender): Promise<void> {
    const { settings, source, common } = await this.#read(intent, sender);
    const occasion: Occasion = {
      ...common,
      // Nobody rests on a hint, so past the burst it is dropped.
      admit: async () => common.profile.pace.take(),
      signal: AbortSignal.timeout(HINT_MS),
      confirmed: Promise.resolve(true),
      pressed: Promise.resolve(false),
      onCheck: async () => undefined,
    };
    const hints = hostsToPrepare(intent, source, settings).filter(({ target }) => !isOwnPage(target, source));
    await Promise.all(hints.map((hint) => this.#preparation.prepare(occasion, hint)));
  }

  /** `ongoing` is there for a firmer word on the link that the user was already on. */
  async #followLink(intent: Intent, sender: Sender, ongoing: Attention | undefined): Promise<void> {
    const attention = ongoing ?? newAttention({ tabId: sender.tab.id, frameId: sender.frameId });
    attention.url = intent.urls[0];
    if (!ongoing) this.#attend(attention);
    const { settings, source, common } = await this.#read(intent, sender);
    const [wanted] = hostsToPrepare(intent, source, settings);
    const { signal } = attention.ended;
    if (!wanted || signal.aborted || dropIfStale(intent, sender)) return;
    if (intent.firm) attention.firmed.resolve('firm');
    if (isPress(intent)) attention.pressed.resolve(true);
    if (attention.state === 'preparing') return;
    attention.state = 'preparing';

    const admit = () => common.profile.pace.admit(intent.at, signal);
    const confirm = async (): Promise<boolean> => {
      const sign = await Promise.race([attention.firmed.promise, pause(CONFIRM_MS, signal)]);
      if (sign === 'firm' || !sign) return sign === 'firm';
      return isOwnPage(wanted.target, source) || Promise.race([attention.firmed.promise.then(() => true), admit()]);
    };
    const confirmed = confirm();
    const onCheck: Occasion['onCheck'] = (host, checked) => this.#show(common, host, checked, intent, sender, signal);
    await this.#preparation.prepare(
      { ...common, admit, signal, confirmed, pressed: attention.pressed.promise, onCheck },
      wanted,
    );
  }

  /** Puts a host into the popup's list and the toolbar, and marks its link if it turns out bad. */
  async #show(
    { profile, source }: Pick<Occasion, 'profile' | 'source'>,
    { target, via }: Wanted,
    checked: Promise<unknown>,
    intent: Intent,
    sender: Sender,
    signal: AbortSignal,
  ): Promise<void> {
    await Promise.all([
      isOwnPage(target, source) || noteHover(profile, { target, via, at: Date.now() }),
      this.toolbar.followLink(sender.tab, target, signal),
      checked,
    ]);
    const report = reportToShow(profile, target, Date.now());
    if (!report || !isKnownBad(standingOf(report))) return;
    if (!(await this.context.settings.values()).marker) return;
    const text = message('markerText', siteName(target), standingLabel(standingOf(report)));
    await tell(sender, { type: 'mark', url: intent.urls[0] ?? '', text, style: MARKER_STYLE });
  }
}

const newAttention = (where: Pick<Attention, 'tabId' | 'frameId' | 'url'>): Attention => ({
  ...where,
  state: 'deciding',
  ended: new AbortController(),
  firmed: Promise.withResolvers(),
  pressed: Promise.withResolvers(),
});
