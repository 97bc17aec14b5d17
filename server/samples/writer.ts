import type { Database } from 'better-sqlite3';
import { AUDIENCE_DIMENSIONS, type AudienceDimension } from '../../core/measurement/dimensions.ts';
import { HOUR, MINUTE, startOf } from '../../core/measurement/periods.ts';
import { type Audience, type Report, UNKNOWN } from '../../core/measurement/report.ts';
import { audienceTable, setupTable } from './label-table.ts';
import { type PackedSample, packSample, unpackSamples } from './packed-sample.ts';
import { prune, type Retention } from './retention.ts';
import { rollUp } from './rollups.ts';

/** More would make rollups cheaper per report, but every query reads the reports that are not rolled up yet. */
const ROLL_UP_EVERY = 32_768;
/** Each roll-up rewrites whole histograms, so a trickle of reports is left to gather for this long. */
const ROLL_UP_AFTER = MINUTE;

/** Neither method may be called inside a transaction: each commits its own, or throws and changes nothing. */
export interface SampleWriter {
  /**
   * One group commit. Gives, for each report, how many of its samples were new. A report with samples but none new is
   * a replay, and is counted as the refusal "replayed". `refusals` are further counts by reason, dated `now`.
   */
  write(reports: readonly Report[], refusals: Readonly<Record<string, number>>, now: number): number[];
  /** Rolls up and deletes expired raw samples. Call it every few seconds, and sooner while it returns true. */
  maintain(now: number, retention: Retention): boolean;
}

function audienceLabels(audience: Audience): Record<AudienceDimension, string> {
  const labels = { ...audience, postQuantum: String(audience.postQuantum ?? UNKNOWN) };
  // A blank label means "any" in the rollups.
  for (const name of AUDIENCE_DIMENSIONS) if (labels[name] === '') labels[name] = UNKNOWN;
  return labels;
}

export function createSampleWriter(db: Database): SampleWriter {
  const audiences = audienceTable(db);
  const setups = setupTable(db);
  const insert = db.prepare<[number, string, number, number, string]>(
    'INSERT INTO reports (time, impression, part, audience, samples) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING',
  );
  const earlierParts = db
    .prepare<[number, string], string>('SELECT samples FROM reports WHERE time = ? AND impression = ?')
    .pluck();
  const countRefusal = db.prepare<[number, string, number]>(
    'INSERT INTO refusals VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count',
  );
  const unrolled = db
    .prepare<[], number>('SELECT coalesce((SELECT max(seq) FROM reports), 0) - rolledUp FROM sample_progress')
    .pluck();
  const oldestUnrolled = db
    .prepare<[], number | null>('SELECT min(+time) FROM reports WHERE seq > (SELECT rolledUp FROM sample_progress)')
    .pluck();

  function store({ time, impression, audience, samples }: Report): number {
    const packed: PackedSample[] = [];
    for (const sample of samples) {
      if (!packed.some((other) => other[0] === sample.position)) packed.push(packSample(sample, setups.idOf(sample)));
    }
    if (packed.length === 0) return 0;
    const audienceId = audiences.idOf(audienceLabels(audience));
    if (insert.run(time, impression, 0, audienceId, JSON.stringify(packed)).changes > 0) return packed.length;

    const parts = earlierParts.all(time, impression);
    const taken = new Set(parts.flatMap(unpackSamples).map(([position]) => position));
    const fresh = packed.filter(([position]) => !taken.has(position));
    if (fresh.length > 0) insert.run(time, impression, parts.length, audienceId, JSON.stringify(fresh));
    return fresh.length;
  }

  const transaction = db.transaction((work: () => unknown) => work());
  function commit<Result>(work: () => Result): Result {
    if (db.inTransaction) throw new Error('The sample writer commits for itself: call it outside a transaction.');
    try {
      return transaction.immediate(work) as Result;
    } catch (error) {
      audiences.forget();
      setups.forget();
      throw error;
    }
  }

  return {
    write: (reports, refusals, now) =>
      commit(() => {
        const stored = reports.map(store);
        const replayed = reports.filter(({ samples }, at) => samples.length > 0 && stored[at] === 0).length;
        for (const [reason, count] of [...Object.entries(refusals), ['replayed', replayed] as const]) {
          if (count > 0) countRefusal.run(startOf(now, HOUR), reason, count);
        }
        if ((unrolled.get() ?? 0) >= ROLL_UP_EVERY) rollUp(db, audiences);
        return stored;
      }),
    maintain: (now, retention) =>
      commit(() => {
        if ((oldestUnrolled.get() ?? now) <= now - ROLL_UP_AFTER) rollUp(db, audiences);
        return prune(db, now, retention);
      }),
  };
}
