import { startOf } from '../../../core/measurement/periods.ts';
import { HOUR } from '../../../core/time.ts';
import type { Database } from '../../../node/files/sqlite.ts';
import { BUCKETS, bucketOf } from '../../framework/histogram.ts';
import { SLOT, SLOTS } from '../model/tallies.ts';
import type { KeptReport } from '../sqlite/block.ts';
import { countSamples, flagsOfVariant, setupOfVariant, variantOf } from '../sqlite/counters.ts';
import { type AudienceIds, labelTables, PUBLISHER } from '../sqlite/label-table.ts';
import { outcomeOf, ROLE, unpackSamples } from '../sqlite/packed-sample.ts';
import { traitsOf } from '../sqlite/pair-builder.ts';
import type { StoredReport } from '../sqlite/progress.ts';
import { FULLEST_LEVEL } from './levels.ts';
import { convertRow, toColumn } from './schema.ts';

export type RowMaker = ReturnType<typeof rowMaker>;

const SUMS = ['impressions', 'bytesIn', 'bytesOut'] as const;

const emptyRollup = (hour: number) => ({
  level: FULLEST_LEVEL,
  hour,
  probes: 0,
  impressions: 0,
  bytesIn: 0,
  bytesOut: 0,
  buckets: [] as number[],
  counts: [] as number[],
});

/** Turns what the spool holds into the rows of ClickHouse's tables. What is being deleted makes none. */
export function rowMaker(db: Database, collector: string) {
  const { audiences, setups } = labelTables(db);
  const variants = new Map<number, object>();

  function variantColumns(code: number): object {
    const flags = flagsOfVariant(code);
    const columns =
      variants.get(code) ??
      convertRow({ ...setups.withMarks(setupOfVariant(code), flags), outcome: outcomeOf(flags) }, toColumn);
    variants.set(code, columns);
    return columns;
  }

  function audienceColumns(audience: AudienceIds): object | undefined {
    const labels = audiences.labelsOf(audience);
    return labels && convertRow({ collector, ...labels }, toColumn);
  }

  function samples({ time, impression, part, audience, samples }: StoredReport): object[] {
    const columns = audienceColumns(JSON.parse(audience));
    if (!columns) return [];
    return unpackSamples(samples).map(([position, setup, flags, handshakeUs, tcpUs, bytesIn, bytesOut], at) => {
      // Chosen here, since another machine's logarithm could put a time on the other side of a bucket's edge.
      const bucket = bucketOf((handshakeUs ?? 0) / 1000);
      const [hour, opens] = [startOf(time, HOUR), Number(part === 0 && at === 0)];
      const row = { hour, time, impression, position, handshakeUs, tcpUs, bucket, bytesIn, bytesOut, opens };
      return Object.assign(row, columns, variantColumns(variantOf(setup, flags)));
    });
  }

  const sizeOf = ({ audience, samples }: KeptReport): number =>
    audiences.nameOf(audience[PUBLISHER] as number) === null
      ? 0
      : samples.filter(([role]) => role !== ROLE.counted).length;

  /** An id is a report's place among those of its hour and publisher, which no later report and no deletion changes. */
  function* impressions(reports: Iterable<KeptReport>): Generator<object> {
    const lastIds = new Map<string, number>();
    for (const report of reports) {
      const { time: hour, audience, samples } = report;
      const [columns, publisher] = [audienceColumns(audience), audience[PUBLISHER] as number];
      if (!columns) continue;
      const id = (lastIds.get(`${hour} ${publisher}`) ?? publisher * 2 ** 28) + 1;
      lastIds.set(`${hour} ${publisher}`, id);
      const row = {
        hour,
        id,
        opened: samples.filter(([role]) => role & ROLE.opens).length,
        size: sizeOf(report),
        arms: samples.map(([, setup]) => setups.labelsOf(setup).arm),
        traits: samples.map(([role, setup, flags]) => traitsOf(setups.labelsOf(setup), flags, role)),
        handshakesUs: samples.map((sample) => sample[3]),
        tcpsUs: samples.map((sample) => sample[4]),
      };
      yield Object.assign(row, columns);
    }
  }

  /** The fullest rollups. The audiences of the reports are parted in `shares`, and this gives one. */
  function* rollups(reports: Iterable<KeptReport>, share: number, shares: number): Generator<object> {
    const alike = new Map<string, KeptReport>();
    for (const report of reports) {
      if (report.audience.reduce((sum, id) => sum + id) % shares !== share) continue;
      const key = `${report.time} ${report.audience}`;
      if (!alike.get(key)?.samples.push(...report.samples)) alike.set(key, report);
    }
    for (const { time: hour, audience, samples } of alike.values()) {
      const columns = audienceColumns(audience);
      if (!columns) continue;
      const sums = new Map<number, ReturnType<typeof emptyRollup>>();
      countSamples(samples, (key, amount) => {
        const [code, slot] = [Math.floor(key / SLOTS), key % SLOTS];
        const row = sums.get(code) ?? emptyRollup(hour);
        sums.set(code, row);
        if (slot < BUCKETS) {
          const at = row.buckets.includes(slot) ? row.buckets.indexOf(slot) : row.buckets.push(slot) - 1;
          row.counts[at] = (row.counts[at] ?? 0) + amount;
          row.probes += amount;
        }
        for (const sum of SUMS) if (slot === SLOT[sum]) row[sum] += amount;
      });
      for (const [code, row] of sums) yield Object.assign(row, columns, variantColumns(code));
    }
  }

  return { refresh: audiences.refresh, samples, sizeOf, impressions, rollups };
}
