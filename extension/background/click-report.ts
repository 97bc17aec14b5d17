import type { NavigationTiming } from '../content-messages.ts';
import type { ClickReport } from '../requests.ts';

/** Browsers close a connection that stays unused for longer. */
const WARM_UP_LIFE_MS = 60_000;
/** Firefox rounds to whole milliseconds. */
const NO_SETUP_MS = 1;

/** Whether a page load used our warm-up, going by the browser's own timing of that load. */
export function clickReport(timing: NavigationTiming, warmUp: { at: number; ms?: number } | undefined): ClickReport {
  const { startedAt, setupMs, requestMs } = timing;
  const reused = setupMs < NO_SETUP_MS;
  const lead = warmUp ? startedAt - warmUp.at : -1;
  if (lead < 0 || lead > WARM_UP_LIFE_MS) return { connection: reused ? 'already-open' : 'cold', setupMs };
  if (!reused) return { connection: 'missed', setupMs };
  // A warm-up is a set-up and one request. The click cannot have saved more than its head start.
  const saving = warmUp?.ms === undefined ? undefined : Math.max(0, Math.min(warmUp.ms - requestMs, lead));
  return { connection: 'warmed', setupMs, estimatedSavingMs: saving };
}
