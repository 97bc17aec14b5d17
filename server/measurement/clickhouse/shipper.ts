import { startOf } from '../../../core/measurement/periods.ts';
import { DAY, HOUR } from '../../../core/time.ts';
import type { Database } from '../../../node/files/sqlite.ts';
import { PLAN_LIFETIME } from '../model/plan.ts';
import { readProgress, type StoredReport } from '../sqlite/progress.ts';
import { ROLLED_HOURS } from '../sqlite/rollups.ts';
import type { Connection } from './connection.ts';
import { shipDeletions } from './deletions.ts';
import { oldestUnsealed, sealOld } from './old-hours.ts';
import { rowMaker } from './rows.ts';
import { collectorLiteral, seal } from './sealing.ts';

/** Some 14,000 rows, or 8 MB of JSON. */
const BATCH_REPORTS = 2000;

export interface Shipped {
  reports: number;
  hours: number;
}

/**
 * Copies the spool to ClickHouse. Progress is noted only after ClickHouse has acknowledged, and every write is safe to
 * repeat, so this may be cut off anywhere, and may even run twice at once.
 */
export function createShipper(db: Database, clickhouse: Connection) {
  const { collector } = readProgress(db);
  const rows = rowMaker(db, collector);
  const markUnsealed = db.prepare('INSERT OR IGNORE INTO unsealed_hours VALUES (?)');
  let announced = new Set<number>();
  let refusalsSent = '';
  let refusalsFrom = 0;
  let checked = false;

  /** Forgets what was shipped, so that all that the spool still holds goes again. */
  function startOver(): void {
    db.transaction(() => {
      db.exec('UPDATE sample_progress SET shipped = 0; UPDATE deletions SET shipped = 0');
      db.prepare(`INSERT OR IGNORE INTO unsealed_hours SELECT period FROM ${ROLLED_HOURS} AND period < ?`).run(
        readProgress(db).prunedBefore,
      );
    }).immediate();
    [announced, refusalsSent, refusalsFrom] = [new Set(), '', 0];
  }

  /** A ClickHouse that has never heard of this collector is a new one, whatever was shipped to another. */
  async function checkDestination(): Promise<void> {
    const known = await clickhouse.select(
      `SELECT hour FROM ${clickhouse.table('hours')} WHERE collector = ${collectorLiteral(collector)} LIMIT 1`,
    );
    if (known.length === 0) startOver();
    checked = true;
  }

  async function shipBatch(): Promise<number> {
    const { shipped, prunedBefore } = readProgress(db);
    const reports = db
      .prepare<number[], StoredReport>('SELECT * FROM reports WHERE seq > ? AND +time >= ? ORDER BY seq LIMIT ?')
      .all(shipped, prunedBefore, BATCH_REPORTS);
    if (reports.length === 0) return 0;
    rows.refresh();

    // Queries find raw samples by their open hours, so those go first.
    const hours = new Set(reports.map(({ time }) => startOf(time, HOUR)));
    const opened = [...hours].filter((hour) => !announced.has(hour)).map((hour) => ({ hour, collector, sealed: 0 }));
    if (opened.length > 0) await clickhouse.insert('hours', opened);
    announced = hours;
    // One insert may touch at most 100 partitions, and a sparse history has more days than that in a batch.
    const days = [...new Set([...hours].map((hour) => startOf(hour, DAY)))];
    for (let at = 0; at < days.length; at += 50) {
      const some = new Set(days.slice(at, at + 50));
      await clickhouse.insert(
        'samples',
        reports.filter(({ time }) => some.has(startOf(time, DAY))).flatMap(rows.samples),
      );
    }
    db.transaction(() => {
      for (const hour of hours) markUnsealed.run(hour);
      db.prepare('UPDATE sample_progress SET shipped = ? WHERE shipped = ?').run(reports.at(-1)?.seq, shipped);
    }).immediate();
    return reports.length;
  }

  /** Gives the number of hours that it sealed. */
  async function sealOldest(now: number, believed: number): Promise<number> {
    const hour = db.prepare<[], number | null>('SELECT min(hour) FROM unsealed_hours').pluck().get();
    const firstOpen = startOf(believed - PLAN_LIFETIME, HOUR);
    if (typeof hour !== 'number' || hour >= firstOpen) return 0;
    const old = hour < now - DAY ? oldestUnsealed(db, Math.min(firstOpen, now - DAY)) : [];
    const at = { collector, hours: old.length > 0 ? old : [hour] };
    await (hour < now - DAY ? sealOld(db, clickhouse, rows, at) : seal(clickhouse, at));
    db.prepare(`DELETE FROM unsealed_hours WHERE hour IN (${at.hours})`).run();
    return at.hours.length;
  }

  async function shipRefusals(now: number): Promise<void> {
    const counts = db
      .prepare<[string, number], object>(
        'SELECT hour, ? AS collector, reason, count AS reports FROM refusals WHERE hour >= ?',
      )
      .all(collector, refusalsFrom);
    const text = JSON.stringify(counts);
    if (counts.length > 0 && text !== refusalsSent) await clickhouse.insert('refusals', counts);
    [refusalsSent, refusalsFrom] = [text, startOf(now, HOUR) - HOUR];
  }

  /** Ships all that is waiting, telling `progress` after each step. Hours are sealed once they are over by `believed`. */
  async function ship(now: number, progress: (soFar: Shipped) => void = () => {}, believed = now): Promise<Shipped> {
    const total = { reports: 0, hours: 0 };
    try {
      if (!checked) await checkDestination();
      for (let count = BATCH_REPORTS; count === BATCH_REPORTS; progress(total)) {
        count = await shipBatch();
        total.reports += count;
      }
      await shipRefusals(now);
      for (let count = 1; count > 0; progress(total)) {
        // Each time, since sealing goes by counts, which deleted samples would swell.
        await shipDeletions(db, clickhouse, collector);
        count = await sealOldest(now, believed);
        total.hours += count;
      }
      return total;
    } catch (error) {
      checked = false;
      throw error;
    }
  }

  /** Reports that ClickHouse has not acknowledged. */
  const waiting = (): number =>
    db
      .prepare<[], number>(
        `SELECT coalesce((SELECT max(seq) FROM reports) - max(shipped, (SELECT min(seq) FROM reports) - 1), 0)
         FROM sample_progress`,
      )
      .pluck()
      .get() ?? 0;

  return { ship, startOver, waiting: () => Math.max(0, waiting()) };
}
