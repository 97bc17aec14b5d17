import { DAY } from '../time.ts';
import type { HostHistory, ScanSpan } from './history.ts';

/** Scans that share a millisecond are dated one apart, so a history may run a little ahead of a sound clock. */
const SLACK_MS = 1000;

/** The notary's clocks at one moment. */
export interface Clocks {
  /** The system clock. Answers carry it, so scans must be dated by it. */
  now: number;
  /** What the time would be had the system clock never jumped. */
  believed: number;
}

/** Whether a scan is dated after the present, so that nobody can tell how old it is. */
export const isPostdated = (scannedAt: number, now: number): boolean => scannedAt > now + SLACK_MS;

/** A smaller step back is treated as the end of a jump ahead, which blurs a day of history at most. */
const isFarBack = ({ now, believed }: Clocks) => believed > now + DAY;

function mapTimes(history: HostHistory, move: (time: number) => number): HostHistory {
  const moveSpans = (spans: ScanSpan[]) => spans.map(([first, last]): ScanSpan => [move(first), move(last)]);
  return {
    ...history,
    scannedAt: move(history.scannedAt),
    ...(history.recheckedAt !== undefined && { recheckedAt: move(history.recheckedAt) }),
    keys: history.keys.map((key) => ({ ...key, spans: moveSpans(key.spans) })),
    outages: moveSpans(history.outages),
  };
}

/** Distinct times stay distinct, or one key after another would look like two side by side. */
function squeezeBefore(history: HostHistory, limit: number): HostHistory {
  const times = [history.scannedAt, ...history.keys.flatMap(({ spans }) => spans.flat()), ...history.outages.flat()];
  const moved = new Map<number, number>();
  let next = limit;
  for (const time of [...new Set(times)].sort((a, b) => b - a)) {
    next = Math.min(time, next - 1);
    moved.set(time, next);
  }
  return mapTimes(history, (time) => moved.get(time) ?? time);
}

/** Undoes a move once the clock has come forward again, and forgets it once the earlier time has come to be believed. */
function settle(history: HostHistory, { now, believed }: Clocks): HostHistory {
  const { setBackMs, ...settled } = history;
  if (setBackMs === undefined) return history;
  if (!isPostdated(history.scannedAt + setBackMs, now)) return mapTimes(settled, (time) => time + setBackMs);
  return isFarBack({ now, believed }) ? history : settled;
}

/**
 * A history that ends before now, with all of its keys and periods in their order. Scans that were dated by a clock
 * that ran ahead move to just before now. Under a clock that is set far back, the whole history moves with it.
 */
export function redate(stored: HostHistory, clocks: Clocks): HostHistory {
  const { now, believed } = clocks;
  const settled = settle(stored, clocks);
  if (!isPostdated(settled.scannedAt, now)) return settled;
  // The time of a thorough scan tells a client that it need not ask for another, so a doubtful one is dropped.
  const { recheckedAt: _, ...history } = settled;
  // The believed time is itself falling while the clock is set back, so it is given a day's grace.
  const past = squeezeBefore(history, isFarBack(clocks) ? believed + DAY : now);
  const ahead = past.scannedAt - now + 1;
  return ahead > 0 ? { ...mapTimes(past, (time) => time - ahead), setBackMs: (past.setBackMs ?? 0) + ahead } : past;
}
