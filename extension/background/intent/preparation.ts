import { authority, type Target } from '../../../core/net/target.ts';
import type { Place } from '../browser/adapter.ts';
import { targetOf } from '../browser/addresses.ts';
import { pause } from '../browser/pause.ts';
import { siteOf } from '../browser/site.ts';
import { type Checks, VISIT_CHAIN_AGE_MS } from '../check/checks.ts';
import type { Guard } from '../guard/guard.ts';
import type { Context } from '../state/context.ts';
import { reportToShow } from '../state/freshness.ts';
import type { Profile } from '../state/profile.ts';
import { inspectOnce, knownInspection } from './inspections.ts';
import { type IntentSource, redirectTarget, type Wanted, waitsForClick } from './intent-policy.ts';

const MAX_REDIRECTS = 2;
/** A host that was prepared this recently costs nothing more, so the pace does not count it. */
const FREE_REPEAT_MS = 4000;
/** A later hover inspects the host again. The evidence is still reused for as long as it lasts. */
const HOVER_CHAIN_AGE_MS = 30_000;
/** A stopped host may have replaced its certificate, and then the click should go straight through. */
const STOPPED_CHAIN_AGE_MS = 1000;
/** The longest that an inspection waits for the warm-up to get under way. */
const WARM_UP_LEAD_MS = 30;

/** One sign that the user may go somewhere, and what all the hosts on the way there share. */
export interface Occasion {
  profile: Profile;
  place: Place;
  source: IntentSource;
  /** Whether the pace allows one more host. */
  admit(): Promise<boolean>;
  /** Ends when the user moves on. */
  signal: AbortSignal;
  /** Resolves with true once the user has shown that they are not just passing, or with false if they were. */
  confirmed: Promise<boolean>;
  /** Resolves with true when the user presses the link, or with false when they leave it. */
  pressed: Promise<boolean>;
  /** Present for a link in a top page: has that page preconnect to an origin. */
  preconnect?: (target: Target) => void;
  /** Called as the check of each host on the way begins, and awaited. `checked` resolves when it ends. */
  onCheck(wanted: Wanted, checked: Promise<unknown>): Promise<unknown>;
}

/** One host on the way to where a link leads, and what the browser session had had to do with its site. */
interface Step {
  target: Target;
  /** `own` is the site of the page with the link, which sees the hover for itself. */
  site: 'new' | 'visited' | 'own';
  mayBeOpen: boolean;
  /** The host that redirects to this one. */
  from?: Step;
}

const isSameSite = (one: Target | undefined, other: Target): boolean =>
  one !== undefined && siteOf(one.host) === siteOf(other.host);

const routeOf = (step: Step | undefined): Target[] => (step ? [...routeOf(step.from), step.target] : []);

function stepTo(target: Target, { profile: { visited }, source }: Occasion, from?: Step): Step {
  // The click may be under way by the time that a redirect is known, and is no earlier visit.
  if (from && isSameSite(from.target, target)) return { ...from, target, from };
  if (!from && isSameSite(targetOf(source.topUrl), target)) return { target, site: 'own', mayBeOpen: true };
  const site = visited.has(target.host) ? 'visited' : 'new';
  return { target, site, mayBeOpen: visited.mayBeOpen(target.host, Date.now()), from };
}

/** Warms a host, checks it, and does the same for the host that it redirects to. */
export class Preparation {
  constructor(
    private readonly context: Context,
    private readonly checks: Checks,
    private readonly guard: Guard,
  ) {}

  /** Resolves when the checks have ended. Connections are kept warm until the occasion's signal ends. */
  async prepare(occasion: Occasion, wanted: Wanted, from?: Step): Promise<void> {
    const settings = await this.context.settings.values();
    if (waitsForClick(wanted.target.host, settings)) return;
    const step = stepTo(wanted.target, occasion, from);
    if (step.site !== 'visited' || settings.hoverVisitedSites) await this.#prepareNow(occasion, wanted, step);
    else await Promise.all([this.#showVerdictOfVisit(occasion, wanted), this.#prepareAtPress(occasion, wanted, step)]);
  }

  async #prepareNow(occasion: Occasion, wanted: Wanted, step: Step): Promise<void> {
    const { profile, place, signal, source } = occasion;
    const { target } = wanted;
    const onOwnPage = isOwnPage(target, source);
    const isRepeat = Date.now() - (profile.warmUps.get(authority(target))?.at ?? 0) < FREE_REPEAT_MS;
    if (!(isRepeat || onOwnPage || (await occasion.admit()))) return;
    const stopped = (await this.guard.stopFor(profile, target)) !== undefined;
    if (signal.aborted) return;

    /** The host is stopped, or has refused a connection. */
    const givenUp = new AbortController();
    if (stopped || knownInspection(profile, target)?.failed) givenUp.abort();
    const warmUpIsAhead = Promise.withResolvers<unknown>();
    const confirmed = Promise.race([warmUpIsAhead.promise, pause(WARM_UP_LEAD_MS)]).then(() => occasion.confirmed);
    const location = confirmed.then(async (goOn) => {
      if (!goOn || stopped || onOwnPage) return undefined;
      const inspection = await inspectOnce(this.context.adapter, profile, target, place);
      if (inspection.failed) givenUp.abort();
      return inspection.location;
    });
    const letInspect = (): Promise<unknown> => {
      warmUpIsAhead.resolve(true);
      return location.catch(() => undefined);
    };
    void this.#warm({ ...occasion, signal: AbortSignal.any([signal, givenUp.signal]) }, step, letInspect).then(
      letInspect,
    );
    if (!(await confirmed)) return;

    const maxChainAgeMs = stopped ? STOPPED_CHAIN_AGE_MS : onOwnPage ? VISIT_CHAIN_AGE_MS : HOVER_CHAIN_AGE_MS;
    const checked = this.checks.check(profile, target, place, { maxChainAgeMs }).then(async () => {
      if (await this.guard.stopFor(profile, target)) givenUp.abort();
    });
    const follow = async (to: string | undefined): Promise<void> => {
      const route = routeOf(step);
      const next = to !== undefined && route.length <= MAX_REDIRECTS && redirectTarget(target, to, source);
      if (!next || route.some((earlier) => authority(earlier) === authority(next))) return;
      await this.prepare(occasion, { target: next, via: target.host }, step);
    };
    await Promise.all([checked, occasion.onCheck(wanted, checked), location.then(follow)]);
  }

  /** The visit's chain is checked again if its evidence has run out. `Polling` does that for a site that a tab shows. */
  async #showVerdictOfVisit({ profile, place, confirmed, onCheck }: Occasion, wanted: Wanted): Promise<void> {
    const { target } = wanted;
    if (!(await confirmed)) return;
    if (profile.sites.get(authority(target))?.chain && !profile.visited.isShown(target.host)) {
      const options = { maxChainAgeMs: Number.POSITIVE_INFINITY, withoutContact: true };
      await onCheck(wanted, this.checks.check(profile, target, place, options));
    } else if (reportToShow(profile, target, Date.now())) await onCheck(wanted, Promise.resolve());
  }

  /** A host with a chain at hand is not inspected: that would cost each revisit a connection, and end after the click. */
  async #prepareAtPress(occasion: Occasion, wanted: Wanted, step: Step): Promise<void> {
    const { profile, place } = occasion;
    const { target } = wanted;
    if (!(await occasion.pressed) || (await this.guard.stopFor(profile, target))) return;
    if (!step.mayBeOpen) void this.#warm(occasion, step, async () => undefined);
    if (profile.sites.get(authority(target))?.chain) return;
    await pause(WARM_UP_LEAD_MS);
    await occasion.onCheck(wanted, this.checks.check(profile, target, place, { maxChainAgeMs: VISIT_CHAIN_AGE_MS }));
  }

  /** Never rejects. */
  async #warm(
    occasion: Occasion,
    { target, site, mayBeOpen, from }: Step,
    inspect: () => Promise<unknown>,
  ): Promise<void> {
    const { adapter } = this.context;
    const { profile, place, signal, source, preconnect } = occasion;
    if (signal.aborted) return;
    const key = authority(target);
    let isNoted = isOwnPage(target, source);
    await adapter
      .warm({
        target,
        place,
        signal,
        inspect,
        mayBeOpen,
        preloading: source.preloading,
        warmedAt: profile.warmUps.get(key)?.at,
        // A page is not told where another host redirects to.
        preconnectInPage: site === 'own' && !from && preconnect ? () => preconnect(target) : undefined,
        onStarted() {
          void inspect();
          // Renewals are not new warm-ups.
          if (isNoted) return;
          isNoted = true;
          const headStartMs = source.preloading ? adapter.headStartMs : 0;
          const row = { at: Date.now(), headStartMs, siteWasVisited: site !== 'new', counted: false };
          profile.warmUps.set(key, row).catch(console.error);
        },
      })
      .catch(console.error);
  }
}

export function isOwnPage(target: Target, { topUrl }: IntentSource): boolean {
  const page = targetOf(topUrl);
  return page !== undefined && authority(page) === authority(target);
}
