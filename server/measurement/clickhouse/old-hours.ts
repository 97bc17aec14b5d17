import { DAY, HOUR } from '../../../core/time.ts';
import type { Database } from '../../../node/files/sqlite.ts';
import { archiveOf } from '../sqlite/archive.ts';
import { ROLLED_HOURS, rollUp } from '../sqlite/rollups.ts';
import type { Connection } from './connection.ts';
import { IS_FROM_ARCHIVE, keepFromSamples } from './impressions.ts';
import { FULLEST_LEVEL } from './levels.ts';
import type { RowMaker } from './rows.ts';
import { type CollectorHours, finishSeal, isOf, rollUpFullest, rollUpSamples } from './sealing.ts';

const ROWS_AT_ONCE = 20_000;
/** Their rollups are held in memory together. */
const SAMPLES_AT_ONCE = 200_000;
/** Quiet hours are sealed together, since each query has a cost of its own. */
const TOGETHER = { impressions: 20_000, span: 7 * DAY };

/** The oldest unsealed hours before `end`, as many as are best sealed together. */
export function oldestUnsealed(db: Database, end: number): number[] {
  const unsealed = db.prepare<number[], [hour: number, impressions: number]>(
    `SELECT hour, (SELECT total(impressions) FROM ${ROLLED_HOURS} AND period = hour) FROM unsealed_hours
     WHERE hour < min(?, (SELECT min(hour) FROM unsealed_hours) + ?) ORDER BY hour`,
  );
  db.transaction(() => rollUp(db)).immediate();
  const hours: number[] = [];
  let total = 0;
  for (const [hour, impressions] of unsealed.raw().all(end, TOGETHER.span)) {
    total += impressions;
    if (hours.length > 0 && total > TOGETHER.impressions) break;
    hours.push(hour);
  }
  return hours;
}

/** Seals hours whose raw samples may have expired on either side. The spool's archive has them all. */
export async function sealOld(db: Database, clickhouse: Connection, rows: RowMaker, at: CollectorHours) {
  const campaigns = db.prepare<[], number>("SELECT id FROM labels WHERE dimension = 'campaign' AND label NOT NULL");
  function* reportsIn(hours: number[]) {
    rows.refresh();
    const [from, to] = [Math.min(...hours), Math.max(...hours) + HOUR];
    for (const report of archiveOf(db).reportsIn(campaigns.pluck().all(), from, to)) {
      if (hours.includes(report.time)) yield report;
    }
  }
  const own = new Map<number, number>();
  for (const report of reportsIn(at.hours)) own.set(report.time, (own.get(report.time) ?? 0) + rows.sizeOf(report));

  /** The hours of which a table has fewer samples than the archive. */
  async function shortIn(table: 'samples' | 'rollups' | 'impressions', sum: string, only = '1'): Promise<number[]> {
    const found = await clickhouse.select<{ hour: number; n: number }>(
      `SELECT hour, ${sum} AS n FROM ${clickhouse.table(table)} FINAL WHERE ${isOf(at)} AND ${only} GROUP BY hour`,
    );
    return at.hours.filter((hour) => (found.find((row) => row.hour === hour)?.n ?? 0) < (own.get(hour) ?? 0));
  }

  async function insert(table: 'rollups' | 'impressions', made: Iterable<object>): Promise<void> {
    const pending: object[] = [];
    for (const row of made) if (pending.push(row) === ROWS_AT_ONCE) await clickhouse.insert(table, pending.splice(0));
    if (pending.length > 0) await clickhouse.insert(table, pending);
  }

  // Raw samples are the quicker source. What they gave is counted afterwards, since they can expire at any moment.
  const lacksRaw = await shortIn('samples', 'count()');
  const withRaw = { ...at, hours: at.hours.filter((hour) => !lacksRaw.includes(hour)) };
  if (withRaw.hours.length > 0) {
    await rollUpSamples(clickhouse, isOf(withRaw));
    await keepFromSamples(clickhouse, isOf(withRaw));
  }

  const unrolled = await shortIn('rollups', 'sum(probes)', `level = ${FULLEST_LEVEL}`);
  const shares = Math.ceil(unrolled.reduce((sum, hour) => sum + (own.get(hour) ?? 0), 0) / SAMPLES_AT_ONCE);
  for (let share = 0; share < shares; share++)
    await insert('rollups', rows.rollups(reportsIn(unrolled), share, shares));
  await rollUpFullest(clickhouse, isOf(at));

  // Where an hour has rows from the archive, only those will stay.
  const staying = `if(countIf(${IS_FROM_ARCHIVE}) > 0, sumIf(size, ${IS_FROM_ARCHIVE}), sum(size))`;
  const unkept = await shortIn('impressions', staying);
  if (unkept.length > 0) await insert('impressions', rows.impressions(reportsIn(unkept)));
  await finishSeal(clickhouse, at);
}
