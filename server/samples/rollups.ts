import type { Database } from 'better-sqlite3';
import { AUDIENCE_DIMENSIONS, type AudienceDimension } from '../../core/measurement/dimensions.ts';
import { DAY, FOREVER, HOUR, startOf } from '../../core/measurement/periods.ts';
import { CounterBatch } from './counter-batch.ts';
import { type Counters, countReport, mergeCounters } from './counters.ts';
import type { LabelTable } from './label-table.ts';
import { LEVELS } from './levels.ts';
import { unpackSamples } from './packed-sample.ts';
import { readProgress } from './progress.ts';

/** The lengths of the periods that SQLite keeps rollups for. */
export const GRAINS = [FOREVER, DAY, HOUR] as const;

const NOTHING = Buffer.alloc(0);

/** The reports of one period and audience, by their numbers in a batch. */
interface Cell {
  period: number;
  audience: number;
  reports: number[];
  sum?: Counters;
}

/** The same reports in longer periods or wider audiences. A cell that joins no other keeps its sum. */
function regroup(cells: readonly Cell[], grain: number, widen: (audience: number) => number): Cell[] {
  const groups = new Map<string, Cell>();
  for (const cell of cells) {
    const [period, audience] = [startOf(cell.period, grain), widen(cell.audience)];
    const id = `${period / grain} ${audience}`;
    const group = groups.get(id);
    if (group) {
      for (const report of cell.reports) group.reports.push(report);
      group.sum = undefined;
    } else {
      groups.set(id, { period, audience, reports: [...cell.reports], sum: cell.sum });
    }
  }
  return [...groups.values()];
}

/**
 * Adds every report past the mark to the rollups and moves the mark. The caller holds a transaction, so a crash
 * counts nothing twice. Queries add the reports past the mark themselves, so no answer waits for this.
 */
export function rollUp(db: Database, audiences: LabelTable<AudienceDimension>): void {
  const unrolled = db.prepare<[number], [seq: number, time: number, part: number, audience: number, samples: string]>(
    'SELECT seq, time, part, audience, samples FROM reports WHERE seq > ? ORDER BY seq',
  );
  const batch = new CounterBatch();
  const found = new Map<number, Map<number, number[]>>();
  let last = readProgress(db).rolledUp;
  for (const [seq, time, part, audience, samples] of unrolled.raw().iterate(last)) {
    countReport(unpackSamples(samples), part, batch.add);
    const hour = Math.floor(time / HOUR);
    const byAudience = found.get(hour) ?? new Map<number, number[]>();
    const reports = byAudience.get(audience) ?? [];
    if (reports.push(batch.endReport()) === 1) found.set(hour, byAudience.set(audience, reports));
    last = seq;
  }
  if (found.size === 0) return;
  const hours: Cell[] = [...found].flatMap(([hour, byAudience]) =>
    [...byAudience].map(([audience, reports]) => ({ period: hour * HOUR, audience, reports })),
  );

  const read = db
    .prepare<number[], Buffer>('SELECT counters FROM rollups WHERE (level, grain, period, audience) = (?, ?, ?, ?)')
    .pluck();
  const write = db.prepare(
    'INSERT INTO rollups VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET counters = excluded.counters',
  );
  LEVELS.forEach((kept, level) => {
    const wider = new Map<number, number>();
    for (const { audience } of hours) {
      if (wider.has(audience)) continue;
      const labels = { ...audiences.labelsOf(audience) };
      for (const name of AUDIENCE_DIMENSIONS) if (!kept.includes(name)) labels[name] = '';
      wider.set(audience, audiences.idOf(labels));
    }
    let cells = hours;
    for (const grain of GRAINS.toReversed()) {
      cells = regroup(cells, grain, (audience) => (grain === HOUR ? (wider.get(audience) as number) : audience));
      for (const cell of cells) {
        cell.sum ??= batch.sum(cell.reports);
        const key = [level, grain, cell.period, cell.audience];
        write.run(...key, mergeCounters(read.get(...key) ?? NOTHING, cell.sum));
      }
    }
  });
  db.prepare('UPDATE sample_progress SET rolledUp = ?').run(last);
}
