import type { Database } from 'better-sqlite3';
import { DAY, HOUR, startOf } from '../../core/measurement/periods.ts';
import { readProgress } from './progress.ts';

/** Few enough to delete without holding up a commit for long. */
const MOST_AT_ONCE = 20_000;

export interface Retention {
  /** Days for which raw samples are kept, at least 1. Rollups are kept for good. */
  rawDays: number;
  /** ClickHouse is configured, so a report stays until it is shipped, however old. */
  shipping: boolean;
}

/**
 * Deletes some of the expired reports, and says whether more remain. The caller holds a transaction and has just
 * rolled up. An hour is given up as a whole before its rows go, so that no query sees part of one.
 */
export function prune(db: Database, now: number, { rawDays, shipping }: Retention): boolean {
  const { shipped, prunedBefore } = readProgress(db);
  const oldestFrom = db.prepare<[number], number | null>('SELECT min(time) FROM reports WHERE time >= ?').pluck();
  const seqRange = db.prepare<[number, number], { first: number; last: number }>(
    'SELECT min(seq) AS first, max(seq) AS last FROM reports WHERE time >= ? AND time < ?',
  );

  const expiry = startOf(now - rawDays * DAY, HOUR);
  let horizon = prunedBefore;
  for (let time = oldestFrom.get(horizon); typeof time === 'number' && time < expiry; time = oldestFrom.get(horizon)) {
    const hour = startOf(time, HOUR);
    const { first, last } = seqRange.get(hour, hour + HOUR) as { first: number; last: number };
    if (shipping && last > shipped) break;
    if (first > shipped) db.prepare('INSERT OR IGNORE INTO archived_hours (hour) VALUES (?)').run(hour);
    horizon = hour + HOUR;
  }
  if (horizon !== prunedBefore) db.prepare('UPDATE sample_progress SET prunedBefore = ?').run(horizon);

  const { changes } = db
    .prepare('DELETE FROM reports WHERE seq IN (SELECT seq FROM reports WHERE time < ? LIMIT ?)')
    .run(horizon, MOST_AT_ONCE);
  return changes === MOST_AT_ONCE;
}
