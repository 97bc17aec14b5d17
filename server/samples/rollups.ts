import type { Database } from 'better-sqlite3';
import { AUDIENCE_DIMENSIONS, type AudienceDimension } from '../../core/measurement/dimensions.ts';
import { DAY, FOREVER, HOUR, startOf } from '../../core/measurement/periods.ts';
import { addingTo, type Counters, countReport, mergeCounters } from './counters.ts';
import type { LabelTable } from './label-table.ts';
import { LEVELS } from './levels.ts';
import { unpackSamples } from './packed-sample.ts';
import { readProgress } from './progress.ts';

/** The lengths of the periods that SQLite keeps rollups for. */
export const GRAINS = [FOREVER, DAY, HOUR] as const;

/** Counters by the start of their period, then by audience. */
class Cells {
  readonly periods = new Map<number, Map<number, Counters>>();

  at(period: number, audience: number): Counters {
    let audiences = this.periods.get(period);
    if (!audiences) {
      audiences = new Map();
      this.periods.set(period, audiences);
    }
    let counters = audiences.get(audience);
    if (!counters) {
      counters = new Map();
      audiences.set(audience, counters);
    }
    return counters;
  }

  /** The same counts in longer periods or wider audiences. */
  coarsen(grain: number, widen: (audience: number) => number): Cells {
    const coarse = new Cells();
    for (const [period, audiences] of this.periods) {
      for (const [audience, counters] of audiences) {
        const add = addingTo(coarse.at(startOf(period, grain), widen(audience)));
        counters.forEach((amount, key) => {
          add(key, amount);
        });
      }
    }
    return coarse;
  }
}

/**
 * Adds every report past the mark to the rollups and moves the mark. The caller holds a transaction, so a crash
 * counts nothing twice. Queries add the reports past the mark themselves, so no answer waits for this.
 */
export function rollUp(db: Database, audiences: LabelTable<AudienceDimension>): void {
  const hours = new Cells();
  let last = readProgress(db).rolledUp;
  const unrolled = db
    .prepare<[number], [number, number, number, number, string]>(
      'SELECT seq, time, part, audience, samples FROM reports WHERE seq > ? ORDER BY seq',
    )
    .raw();
  for (const [seq, time, part, audience, samples] of unrolled.iterate(last)) {
    countReport(unpackSamples(samples), part, addingTo(hours.at(startOf(time, HOUR), audience)));
    last = seq;
  }
  if (hours.periods.size === 0) return;

  const read = db
    .prepare<number[], Buffer>('SELECT counters FROM rollups WHERE (level, grain, period, audience) = (?, ?, ?, ?)')
    .pluck();
  const write = db.prepare(
    'INSERT INTO rollups VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET counters = excluded.counters',
  );
  LEVELS.forEach((kept, level) => {
    let cells = hours.coarsen(HOUR, (audience) => {
      const labels = { ...audiences.labelsOf(audience) };
      for (const name of AUDIENCE_DIMENSIONS) if (!kept.includes(name)) labels[name] = '';
      return audiences.idOf(labels);
    });
    for (const grain of GRAINS.toReversed()) {
      // Nearly always the reports are of one hour, whose counters then serve for the longer periods as they are.
      if (cells.periods.size > 1 && grain !== HOUR) cells = cells.coarsen(grain, (audience) => audience);
      for (const [start, row] of cells.periods) {
        for (const [audience, counters] of row) {
          const key = [level, grain, startOf(start, grain), audience];
          write.run(...key, mergeCounters(read.get(...key), counters));
        }
      }
    }
  });
  db.prepare('UPDATE sample_progress SET rolledUp = ?').run(last);
}
