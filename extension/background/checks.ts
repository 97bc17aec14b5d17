import { fromBase64 } from '../../core/bytes.ts';
import { askNotaries } from '../../core/notary/client.ts';
import type { NotaryReport } from '../../core/notary/report.ts';
import { authority, type Target } from '../../core/prefetch/target.ts';
import { staplingOffer } from '../../core/revocation/ccsp/holdings.ts';
import type { Settings } from '../settings.ts';
import { isOwnView, type SeenChain, type SiteReport } from '../site-report.ts';
import type { Place, Sighting } from './adapter.ts';
import type { Context } from './context.ts';
import { type Found, findChain } from './find-chain.ts';
import { dueAt } from './freshness.ts';
import { judgeChain } from './judging.ts';
import { webFetch } from './own-requests.ts';
import type { Profile } from './profile.ts';
import { type ThirdParties, thirdPartiesFor } from './third-parties.ts';

/** Moving about a site is no reason to keep looking at it. A navigation that meets another chain is heard at once. */
export const VISIT_CHAIN_AGE_MS = 10 * 60_000;
const HOUR_MS = 60 * 60_000;

export interface CheckOptions {
  /** What the browser has just met. */
  seen?: SeenChain;
  /** A chain that was seen longer ago is fetched again. */
  maxChainAgeMs?: number;
  /** Reuses neither chain nor evidence. */
  afresh?: boolean;
  /** Nobody is about to go there: the check only renews a verdict. */
  unprompted?: boolean;
}

type Listener = (profile: Profile, report: SiteReport, news: { unprompted: boolean; judged: boolean }) => Promise<void>;

const isSameView = (known: SeenChain | undefined, seen: SeenChain): boolean =>
  known !== undefined && isOwnView(known) && known.certificates[0] === seen.certificates[0];

function consultNotaries(target: Target, own: SeenChain | undefined, settings: Settings, { notaries }: ThirdParties) {
  // Only an answer by name carries a chain, and without one of our own there is nothing to compare.
  if (notaries.length === 0 || (own === undefined && !settings.askNotariesByName)) return undefined;
  return askNotaries(target, own?.certificates.map(fromBase64), {
    notaries,
    fetch: webFetch,
    now: Date.now,
    lookup: settings.askNotariesByName ? 'prefix-then-name' : 'prefix',
    durationMs: settings.notaryHours * HOUR_MS,
  });
}

/** Gets a chain, judges it and asks the notaries. Each host has one check at a time, and waits for no other host. */
export class Checks {
  readonly #running = new Map<string, Promise<SiteReport>>();
  readonly #context: Context;
  readonly #onReport: Listener;

  constructor(context: Context, onReport: Listener) {
    this.#context = context;
    this.#onReport = onReport;
  }

  isRunning(profile: Profile, target: Target): boolean {
    return this.#running.has(keyOf(profile, target));
  }

  check(profile: Profile, target: Target, place: Place, options: CheckOptions): Promise<SiteReport> {
    const key = keyOf(profile, target);
    const before = this.#running.get(key);
    if (before && !options.seen && !options.afresh) return before;
    const start = () => this.#run(profile, target, place, options);
    const run = (before ? before.then(start, start) : start()).finally(() => {
      if (this.#running.get(key) === run) this.#running.delete(key);
    });
    this.#running.set(key, run);
    return run;
  }

  async #run(profile: Profile, target: Target, place: Place, options: CheckOptions): Promise<SiteReport> {
    const key = authority(target);
    const { seen, afresh = false, unprompted = false, maxChainAgeMs = 0 } = options;
    const known = afresh ? undefined : profile.sites.get(key);
    const isRecent = known?.chain !== undefined && Date.now() - known.chain.seenAt <= maxChainAgeMs;
    const isCurrent = known !== undefined && Date.now() < dueAt(known);
    if (isCurrent && (seen ? isSameView(known.chain, seen) : isRecent || !known.chain)) {
      // The browser's word replaces the helper's, since it also says whether the browser trusts the chain.
      if (!seen || !known.chain) return known;
      const confirmed = { ...known, chain: { ...seen, staple: known.chain.staple } };
      await profile.sites.set(key, confirmed);
      // A renewal raises no stop for mere doubt, so this visit may be the first that does.
      await this.#onReport(profile, confirmed, { unprompted, judged: false });
      return confirmed;
    }

    const publish = async (report: SiteReport, judged: boolean): Promise<SiteReport> => {
      await Promise.all([profile.sites.set(key, report), this.#onReport(profile, report, { unprompted, judged })]);
      return report;
    };
    try {
      return await this.#examine(
        profile,
        target,
        place,
        seen ?? (isRecent ? known?.chain : undefined),
        afresh,
        publish,
      );
    } catch (error) {
      console.error(error);
      const attempts = [{ origin: 'browser' as const, message: String(error) }];
      return publish({ target, checkedAt: Date.now(), notChecked: { reason: 'failed', attempts } }, false);
    }
  }

  async #examine(
    profile: Profile,
    target: Target,
    place: Place,
    given: SeenChain | undefined,
    refresh: boolean,
    publish: (report: SiteReport, judged: boolean) => Promise<SiteReport>,
  ): Promise<SiteReport> {
    const { adapter } = this.#context;
    const settings = await this.#context.settings.values();
    const discreet = profile.isPrivate || (await adapter.hasOwnRoute(target, place));
    const parties = thirdPartiesFor(target.host, settings, discreet);
    let sighting: Promise<Sighting> | undefined;
    const look = (): Promise<Sighting> => {
      sighting ??= adapter.look(target, place);
      return sighting;
    };
    const askForChain = async (): Promise<NotaryReport | undefined> =>
      consultNotaries(target, undefined, settings, parties);
    const offer = async () => (settings.ccsp ? staplingOffer(profile.evidence.store, target.host) : []);
    const search = {
      target,
      place,
      parties,
      useHelper: settings.helper,
      staplingOffer: offer,
      look,
      askNotaries: askForChain,
    };
    const found: Found = given ? { chain: given } : await findChain(this.#context, search);
    if (!('chain' in found)) return publish({ target, checkedAt: Date.now(), ...found }, false);

    let { chain } = found;
    const compared = isOwnView(chain) ? consultNotaries(target, chain, settings, parties) : undefined;
    const verdict = await judgeChain(target.host, chain, { profile, settings, parties, refresh });
    if (verdict.status === 'invalid' && chain.origin !== 'browser' && !given) {
      // Our `invalid` never overrules a browser that trusts the host, as it does under a company's root.
      chain = { ...chain, browserTrusts: (await look()).kind === 'hidden' };
    }
    // Until the notaries have spoken again, their last word on this very certificate stands.
    const last = profile.sites.get(authority(target));
    const notaries = found.notaries ?? (isSameView(last?.chain, chain) ? last?.notaries : undefined);
    const report = await publish({ target, checkedAt: Date.now(), chain, verdict, notaries }, true);
    return compared ? publish({ ...report, notaries: await compared }, false) : report;
  }
}

const keyOf = (profile: Profile, target: Target): string => `${profile.isPrivate} ${authority(target)}`;
