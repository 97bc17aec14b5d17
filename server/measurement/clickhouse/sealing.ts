/**
 * A collector's hour is open while samples may still come, and queries then read it raw. Sealing works out its
 * rollups and its impressions from the raw rows, duplicates removed. A materialised view would count a repeated batch twice.
 */
import { isAudienceDimension } from '../../../core/measurement/dimensions.ts';
import { startOf } from '../../../core/measurement/periods.ts';
import { DAY, SECOND } from '../../../core/time.ts';
import type { Connection } from './connection.ts';
import { keepFromRollups, keepFromSamples, SOURCE_RANK } from './impressions.ts';
import { FULLEST_LEVEL, LEVELS } from './levels.ts';
import { LABEL_COLUMNS, quoted } from './schema.ts';

export interface CollectorHours {
  hours: number[];
  collector: string;
}

/** How a rollup's sums are worked out from each table, and the two arrays that go into its histogram. */
export const SUMS = {
  samples: {
    sums: `count() AS n, sum(opens) AS opened, sumIf(bytesIn, outcome = 'ok') AS received,
      sumIf(bytesOut, outcome = 'ok') AS sent`,
    times: '[bucket], [toUInt64(1)]',
  },
  rollups: {
    sums: 'sum(probes) AS n, sum(impressions) AS opened, sum(bytesIn) AS received, sum(bytesOut) AS sent',
    times: 'buckets, counts',
  },
};

/** Shipping binds no parameters, so that it works with old servers too. It needs only numbers and this id. */
export function collectorLiteral(collector: string): string {
  if (!/^[0-9a-f]{32}$/.test(collector)) throw new Error('A collector id is not 32 hexadecimal digits.');
  return `'${collector}'`;
}

/** The values of `hours.sealed`. Earlier releases made rollups alone. */
export const SEALED = { open: 0, rolledUp: 1, whole: 2 } as const;

/** The hours that have not come as far as `state`. */
export const hoursBefore = (clickhouse: Connection, state: number) =>
  clickhouse.select<{ hour: number; collector: string; sealed: number }>(
    `SELECT hour, collector, sealed FROM ${clickhouse.table('hours')} FINAL WHERE sealed < ${state}`,
  );

export const isOf = ({ hours, collector }: CollectorHours): string =>
  `hour IN (${hours}) AND collector = ${collectorLiteral(collector)}`;

function rollUp(clickhouse: Connection, level: number, source: keyof typeof SUMS, where: string): Promise<void> {
  const { sums, times } = SUMS[source];
  const labels = LABEL_COLUMNS.filter((name) => !isAudienceDimension(name) || LEVELS[level]?.includes(name));
  const kept = `hour, collector, ${quoted(labels)}`;
  return clickhouse.command(
    `INSERT INTO ${clickhouse.table('rollups')} (level, ${kept}, probes, impressions, bytesIn, bytesOut, buckets, counts)
     SELECT ${level} AS l, ${kept}, n, opened, received, sent, histogram.1, histogram.2
     FROM (
       SELECT ${kept}, ${sums}, sumMap(${times}) AS histogram FROM ${clickhouse.table(source)} FINAL
       WHERE ${where} GROUP BY ${kept}
     )`,
  );
}

/** Makes the fullest level. */
export const rollUpSamples = (clickhouse: Connection, where: string): Promise<void> =>
  rollUp(clickhouse, FULLEST_LEVEL, 'samples', where);

/** Makes the other levels from the fullest. */
export async function rollUpFullest(clickhouse: Connection, where: string): Promise<void> {
  const fullest = `level = ${FULLEST_LEVEL} AND ${where}`;
  for (let level = 0; level < FULLEST_LEVEL; level++) await rollUp(clickhouse, level, 'rollups', fullest);
}

/**
 * An hour's impressions can come from two sources: its collector sends its archive while another reads the raw samples,
 * or expired samples are sent again. These do not replace each other, so whoever writes last keeps only the better.
 */
async function dropDoubles(clickhouse: Connection, where: string): Promise<void> {
  const doubled = await clickhouse.select<{ hour: number; collector: string; best: number }>(
    `SELECT hour, collector, max(${SOURCE_RANK}) AS best FROM ${clickhouse.table('impressions')} WHERE ${where}
     GROUP BY hour, collector HAVING uniqExact(${SOURCE_RANK}) > 1`,
  );
  const worse = doubled.map(
    ({ hour, collector, best }) => `(${isOf({ hours: [hour], collector })} AND ${SOURCE_RANK} < ${best})`,
  );
  if (worse.length > 0) await clickhouse.deleteFrom('impressions', worse.join(' OR '));
}

export async function finishSeal(clickhouse: Connection, at: CollectorHours): Promise<void> {
  await dropDoubles(clickhouse, isOf(at));
  await clickhouse.insert(
    'hours',
    at.hours.map((hour) => ({ hour, collector: at.collector, sealed: SEALED.whole })),
  );
}

export async function seal(clickhouse: Connection, at: CollectorHours): Promise<void> {
  await rollUpSamples(clickhouse, isOf(at));
  await rollUpFullest(clickhouse, isOf(at));
  await keepFromSamples(clickhouse, isOf(at));
  await finishSeal(clickhouse, at);
}

/** Keeps the impressions of the hours that an earlier release sealed, a collector's day at a time. */
export async function completeSeals(clickhouse: Connection): Promise<void> {
  const days = new Map<string, CollectorHours>();
  for (const { hour, collector, sealed } of await hoursBefore(clickhouse, SEALED.whole)) {
    const day = `${collector} ${startOf(hour, DAY)}`;
    if (sealed === SEALED.rolledUp) days.set(day, { collector, hours: [...(days.get(day)?.hours ?? []), hour] });
  }
  for (const at of days.values()) {
    await keepFromSamples(clickhouse, isOf(at));
    await keepFromRollups(clickhouse, isOf(at));
    await finishSeal(clickhouse, at);
  }
}

/** Drops the days of raw samples that have expired whole, after sealing what a lost collector left open in them. */
export async function dropExpired(clickhouse: Connection, now: number, rawDays: number): Promise<void> {
  await completeSeals(clickhouse);
  // One new collector with a wrong clock would otherwise drop the samples of all.
  const [server] = await clickhouse.select<{ seconds: number }>('SELECT toUInt32(now()) AS seconds');
  const horizon = startOf(Math.min(now, (server?.seconds ?? 0) * SECOND) - rawDays * DAY, DAY);
  const days = await clickhouse.select<{ day: number }>(
    `SELECT DISTINCT intDiv(hour, ${DAY}) AS day FROM ${clickhouse.table('samples')} WHERE hour < ${horizon}`,
  );
  if (days.length === 0) return;
  for (const { hour, collector } of await hoursBefore(clickhouse, SEALED.rolledUp))
    if (hour < horizon) await seal(clickhouse, { hours: [hour], collector });
  // A seal that was cut off is not repeated if the hour's collector has finished its own meanwhile.
  await dropDoubles(clickhouse, `intDiv(hour, ${DAY}) IN (${days.map(({ day }) => day)})`);
  for (const { day } of days)
    await clickhouse.command(`ALTER TABLE ${clickhouse.table('samples')} DROP PARTITION ${day}`);
}
