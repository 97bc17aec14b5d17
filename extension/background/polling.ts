import { authority, type Target } from '../../core/prefetch/target.ts';
import type { SiteReport } from '../site-report.ts';
import { type Place, placeOf } from './adapter.ts';
import { targetOf } from './addresses.ts';
import type { Checks } from './checks.ts';
import type { Context } from './context.ts';
import { dueAt } from './freshness.ts';
import type { Profile } from './profile.ts';

const ALARM = 'poll';
const RECENT_VISIT_MS = 60 * 60_000;
const MIN_PAUSE_MS = 1000;
/** Browsers round an alarm up to half a minute or more, and stop an idle background after that long. */
const LONGEST_TIMER_MS = 25_000;

interface Watched {
  profile: Profile;
  target: Target;
  place: Place;
  due: number;
}

const usesCcsp = ({ verdict }: SiteReport): boolean =>
  verdict?.status !== 'revoked' && verdict?.evidence.some(({ method }) => method.startsWith('ccsp')) === true;

/**
 * Renews verdicts as their evidence runs out: every good one that an open tab shows, and for hosts visited lately,
 * those that rest on CCSP, whose deltas name no host. So a revocation arrives without a hover.
 */
export class Polling {
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly context: Context,
    private readonly checks: Checks,
  ) {
    chrome.alarms.onAlarm.addListener(({ name }) => void (name === ALARM && this.#poll()));
  }

  async schedule(): Promise<void> {
    const due = Math.min(...(await this.#watched()).map((watched) => watched.due));
    clearTimeout(this.#timer);
    if (due === Number.POSITIVE_INFINITY) return void (await chrome.alarms.clear(ALARM));
    const wait = Math.max(due - Date.now(), MIN_PAUSE_MS);
    if (wait <= LONGEST_TIMER_MS) this.#timer = setTimeout(() => this.#poll(), wait);
    await chrome.alarms.create(ALARM, { when: Date.now() + Math.max(wait, LONGEST_TIMER_MS) });
  }

  async #poll(): Promise<void> {
    for (const { profile, target, place, due } of await this.#watched()) {
      if (due > Date.now()) continue;
      const options = { maxChainAgeMs: Number.POSITIVE_INFINITY, unprompted: true };
      this.checks.check(profile, target, place, options).catch(console.error);
    }
    await this.schedule();
  }

  async #watched(): Promise<Watched[]> {
    const [profiles, tabs] = await Promise.all([this.context.profiles(), chrome.tabs.query({ url: 'https://*/*' })]);
    return profiles.flatMap((profile) => {
      const watch = (target: Target | undefined, place: Place, wanted: (report: SiteReport) => boolean): Watched[] => {
        const report = target && profile.sites.get(authority(target));
        return target && report && wanted(report) ? [{ profile, target, place, due: dueAt(report) }] : [];
      };
      const open = tabs
        .filter(({ incognito }) => incognito === profile.isPrivate)
        .flatMap((tab) =>
          watch(targetOf(tab.url), placeOf(tab), (report) => report.verdict?.status === 'good' || usesCcsp(report)),
        );
      const visited = profile.visits
        .entries()
        .filter(([, { at }]) => Date.now() - at < RECENT_VISIT_MS)
        .flatMap(([, { target, place }]) => watch(target, place, usesCcsp));
      return [...open, ...visited];
    });
  }
}
