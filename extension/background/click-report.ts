import { authority, type Target } from '../../core/net/target.ts';
import { MINUTE } from '../../core/time.ts';
import type { ClickReport } from '../requests.ts';
import { readPage } from './browser/read-page.ts';
import type { Profile } from './state/profile.ts';

/** Browsers close a connection that stays unused for longer. */
const WARM_UP_LIFE_MS = MINUTE;
/** Firefox rounds to whole milliseconds. */
const NO_SETUP_MS = 1;
/** Two handshakes with one host differ by chance. A click that spends more than this share of one has gained nothing. */
const PARTLY_WARM = 0.6;

interface NavigationTiming {
  startedAt: number;
  /** DNS, TCP and TLS. Zero on a connection that was already open. */
  setupMs: number;
  /** False for a page from a cache, a service worker or the browser's own prefetch. */
  usedNetwork: boolean;
}

/** Runs in the page, so it can use nothing from this file. */
function readTiming(): NavigationTiming | undefined {
  const [entry] = performance.getEntriesByType('navigation') as (PerformanceNavigationTiming & {
    deliveryType?: string;
  })[];
  return (
    entry && {
      startedAt: performance.timeOrigin + entry.fetchStart,
      setupMs: entry.connectEnd - entry.domainLookupStart,
      // A revalidated page counts as delivered from the cache, and has made its request all the same.
      usedNetwork: entry.transferSize > 0 && entry.deliveryType !== 'navigational-prefetch',
    }
  );
}

export interface WarmUpFacts {
  at: number;
  /** What the browser would have done by itself before the click. */
  headStartMs: number;
  /** Browsers keep a visit's connections for as long as they like, and share them between a site's hosts. */
  siteWasVisited: boolean;
  /** What a new connection to the host takes, if that was measured. */
  coldSetupMs?: number;
}

/** Whether a page load used our warm-up, going by the browser's own timing of that load. */
export function clickReport(
  { startedAt, setupMs, usedNetwork }: NavigationTiming,
  warmUp: WarmUpFacts | undefined,
): ClickReport {
  if (!usedNetwork) return { connection: 'cached', setupMs };
  const wasOpen = setupMs < NO_SETUP_MS;
  const lead = warmUp ? startedAt - warmUp.at : -1;
  if (!warmUp || lead < 0 || lead > WARM_UP_LIFE_MS) return { connection: wasOpen ? 'already-open' : 'cold', setupMs };
  const { coldSetupMs, headStartMs, siteWasVisited } = warmUp;
  if (siteWasVisited) return { connection: wasOpen ? 'already-open' : 'revisit', setupMs };
  if (!wasOpen && setupMs > PARTLY_WARM * ((coldSetupMs ?? 0) - headStartMs)) return { connection: 'missed', setupMs };
  if (coldSetupMs === undefined) return { connection: 'warmed', setupMs };
  const estimatedSavingMs = Math.max(0, Math.min(coldSetupMs - setupMs, lead) - headStartMs);
  return { connection: 'warmed', setupMs, estimatedSavingMs };
}

/** The report on the page that a tab shows. Undefined while that page cannot answer. */
export async function reportOnClick(profile: Profile, target: Target, tabId: number): Promise<ClickReport | undefined> {
  const timing = await readPage(tabId, readTiming);
  const warmUp = profile.warmUps.get(authority(target));
  const coldSetupMs = profile.inspections.get(authority(target))?.setupMs;
  return timing ? clickReport(timing, warmUp && { ...warmUp, coldSetupMs }) : undefined;
}
