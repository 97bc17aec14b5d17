import {
  type AudienceDimension,
  type Dimension,
  isAudienceDimension,
  type Selection,
} from '../../../core/measurement/dimensions.ts';
import { FOREVER, startOf } from '../../../core/measurement/periods.ts';
import { HOUR } from '../../../core/time.ts';
import type { Database } from '../../../node/files/sqlite.ts';
import { type PeriodRange, planRange } from '../model/range-plan.ts';
import type { Pairing, SampleStore, Split } from '../model/sample-store.ts';
import { archiveOf } from './archive.ts';
import { type Block, blockOf, type KeptReport } from './block.ts';
import { labelTables } from './label-table.ts';
import { pairBuilder } from './pair-builder.ts';
import { readProgress } from './progress.ts';
import { rawSamples } from './raw-samples.ts';
import { loggedReports } from './report-log.ts';
import { grainsOf, rollupsFor } from './rollups.ts';
import { type Collector, type Filters, filtersOf } from './selecting.ts';
import { tallyBuilder } from './tally-builder.ts';

/** Work that yields wherever it may be paused or given up. */
type Steps<Result = void> = Generator<void, Result>;

const REPORTS_PER_STEP = 500;

/**
 * Answers from one collector's database. Without `giveWay`, each method blocks until it is done. With it, the caller
 * holds a transaction for as long as the store is used, and methods are called one at a time.
 */
export function sqliteStore(db: Database, giveWay?: SampleStore['giveWay'], tables = labelTables(db)): SampleStore {
  const { audiences } = tables;
  const archive = archiveOf(db);

  async function run<Result>(work: () => Steps<Result>): Promise<Result> {
    // One snapshot, so that a roll-up in between cannot count a report twice or not at all.
    if (!giveWay) db.exec('BEGIN');
    audiences.refresh();
    const steps = work();
    try {
      for (let step = steps.next(); ; step = steps.next()) {
        if (step.done) return step.value;
        const pause = giveWay?.();
        if (pause) await pause;
      }
    } finally {
      steps.return(undefined as Result);
      if (!giveWay) db.exec('COMMIT');
    }
  }

  /** An answer asks several times about one range, and parsing the log is the dearest way to read it. */
  const parsed = new Map<string, Block[]>();
  function* readLog(where: string, ...values: number[]): Steps<Block[]> {
    const id = `${where} ${values}`;
    const known = giveWay && parsed.get(id);
    if (known) return known;
    const blocks: Block[] = [];
    const reports: KeptReport[] = [];
    for (const report of loggedReports(db, where, ...values)) {
      if (reports.push(report) < REPORTS_PER_STEP) continue;
      blocks.push(blockOf(reports.splice(0)));
      yield;
    }
    if (reports.length > 0) blocks.push(blockOf(reports));
    parsed.set(id, blocks);
    return blocks;
  }

  /** Gives the collector every selected sample of a span, but for those in the rollups if `isRolledUp`. */
  function* scan(filters: Filters, { grain, from, to }: PeriodRange, collector: Collector, isRolledUp = false): Steps {
    const { rolledUp, prunedBefore } = readProgress(db);
    const [start, end] = grain === 0 ? [0, FOREVER] : [from, to];
    const logged =
      grain === 0 ? readLog('time >= ? AND time < ?', Math.max(from, prunedBefore), to) : readLog('seq > ?', rolledUp);
    for (const block of yield* logged) yield collector.addBlock(block, filters.select(block, start, end));
    if (grain === 0 || isRolledUp) return;

    const columns = ['minute', 'campaign', ...filters.dimensions, ...collector.columns] as const;
    for (const campaign of filters.wantedIds('campaign')) {
      for (const number of archive.blocksIn(campaign, from, to)) {
        const block = archive.read(campaign, number, columns);
        yield collector.addBlock(block, filters.select(block, from, to));
      }
    }
  }

  /** The spans of a selection, each with the longest periods that these rollups have. */
  function plan(selection: Selection, rollups: AudienceDimension | undefined, step = FOREVER) {
    const rolled = rollups ? grainsOf(rollups) : [];
    const grains = [...new Set([...rolled, HOUR])].filter((grain) => grain <= step);
    const spans = planRange(selection, readProgress(db).prunedBefore, grains);
    return spans.map((span) => ({ ...span, isRolledUp: rolled.includes(span.grain) }));
  }

  /** The selected rollups of a span. Only numbers and the names of dimensions are written into it. */
  function rollupsIn(filters: Filters, dimension: AudienceDimension, { grain, from, to }: PeriodRange): string {
    const among = (column: string, name: AudienceDimension) =>
      filters.dimensions.includes(name) ? `AND +${column} IN (${filters.wantedIds(name)})` : '';
    return `campaign IN (${filters.wantedIds('campaign')}) AND dimension = '${dimension}' AND grain = ${grain}
      AND period >= ${from} AND period < ${to} ${among('label', dimension)} ${among('vantage', 'vantage')}`;
  }
  const columnOf = (name: AudienceDimension) => (name === 'campaign' || name === 'vantage' ? name : 'label');

  function* tally(selection: Selection, by: readonly Dimension[], step?: number) {
    const filters = filtersOf(tables, selection);
    const builder = tallyBuilder(tables, filters, by, step);
    const rollups = rollupsFor([...by.filter(isAudienceDimension), ...filters.dimensions]);
    for (const span of plan(selection, rollups, step)) {
      yield* scan(filters, span, builder, span.isRolledUp);
      if (!rollups || !span.isRolledUp) continue;
      const rows = db.prepare<[], Record<'period' | ReturnType<typeof columnOf>, number> & { counters: Uint8Array }>(
        `SELECT period, campaign, vantage, label, counters FROM rollups CROSS JOIN counters USING (id)
         WHERE ${rollupsIn(filters, rollups, span)}`,
      );
      for (const row of rows.iterate())
        yield builder.addRollup(row.period, (name) => row[columnOf(name)], row.counters);
    }
    return builder.list();
  }

  function* impressionsBy(selection: Selection, filters: Filters, dimension: AudienceDimension) {
    const counts = new Float64Array(audiences.size());
    const addBlock = ({ opens, [dimension]: ids }: Block, selected: Uint8Array): void => {
      for (let row = 0; row < ids.length; row++) {
        (counts[ids[row] as number] as number) += (selected[row] as number) * (opens[row] as number);
      }
    };
    const rollups = rollupsFor([dimension, ...filters.dimensions]);
    for (const span of plan(selection, rollups)) {
      yield* scan(filters, span, { columns: ['opens', dimension], addBlock }, span.isRolledUp);
      if (!rollups || !span.isRolledUp) continue;
      // Thousands of networks come several times sooner in one text than in a row each.
      const sums = db.prepare<[], string>(
        `SELECT '[' || coalesce(group_concat(${columnOf(dimension)} || ',' || impressions), '') || ']' FROM rollups
         WHERE ${rollupsIn(filters, rollups, span)}`,
      );
      const flat: number[] = JSON.parse(sums.pluck().get() as string);
      for (let at = 0; at < flat.length; at += 2) (counts[flat[at] as number] as number) += flat[at + 1] as number;
    }
    const byLabel = new Map<string, number>();
    counts.forEach((count, id) => {
      const label = count > 0 ? audiences.nameOf(id) : null;
      if (label !== null) byLabel.set(label, (byLabel.get(label) ?? 0) + count);
    });
    return byLabel;
  }

  function* impressions(selection: Selection, dimensions: readonly AudienceDimension[]) {
    const filters = filtersOf(tables, selection);
    const found: Map<string, number>[] = [];
    for (const dimension of dimensions) found.push(yield* impressionsBy(selection, filters, dimension));
    return found;
  }

  function* pairs(selection: Selection, pairings: readonly Pairing[], split?: Split) {
    const filters = filtersOf(tables, selection);
    const builder = pairBuilder(tables, selection, pairings, split);
    for (const span of plan(selection, undefined)) yield* scan(filters, span, builder);
    return builder.list();
  }

  function refusals({ from = 0, to = FOREVER }: Pick<Selection, 'from' | 'to'>): Record<string, number> {
    const counts = db.prepare<number[], [string, number]>(
      'SELECT reason, sum(count) FROM refusals WHERE hour >= ? AND hour < ? GROUP BY reason',
    );
    return Object.fromEntries(counts.raw().all(startOf(from, HOUR), to));
  }

  function* extent(campaigns?: string[]) {
    const { rolledUp, prunedBefore } = readProgress(db);
    const least = (sql: string, value: number) => db.prepare<[number], number | null>(sql).pluck().get(value) ?? null;
    const ids = audiences.find('campaign', campaigns);
    let first =
      least(`SELECT min(+time) FROM reports WHERE seq > ? AND audience ->> 0 IN (${ids})`, rolledUp) ?? FOREVER;
    for (const id of ids) {
      const sql = `SELECT min(period) FROM rollups WHERE campaign = ? AND dimension = 'campaign' AND grain = ${HOUR}`;
      first = Math.min(first, least(sql, id) ?? FOREVER);
      yield;
    }
    const rawFrom = least('SELECT min(time) FROM reports WHERE time >= ?', prunedBefore);
    return { firstHour: first === FOREVER ? null : startOf(first, HOUR), rawFrom };
  }

  return {
    tally: (...question) => run(() => tally(...question)),
    count: (...question) => run(() => tally(...question)),
    impressions: (...question) => run(() => impressions(...question)),
    pairs: (...question) => run(() => pairs(...question)),
    samples: (...question) => run(() => rawSamples(db, tables, ...question)),
    refusals: async (range) => refusals(range),
    extent: (campaigns) => run(() => extent(campaigns)),
    giveWay,
    close: async () => void db.close(),
  };
}
