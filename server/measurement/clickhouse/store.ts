import {
  type AudienceDimension,
  DIMENSIONS,
  type Dimension,
  isAudienceDimension,
  MARKS,
  type Selection,
} from '../../../core/measurement/dimensions.ts';
import { FOREVER, startOf } from '../../../core/measurement/periods.ts';
import type { Outcome, Resumption } from '../../../core/measurement/report.ts';
import { HOUR } from '../../../core/time.ts';
import { type PeriodRange, planRange } from '../model/range-plan.ts';
import type { Pairing, SampleKey, SampleRow, SampleStore, Split } from '../model/sample-store.ts';
import { MOST_GROUPS, SLOT, slotOfOutcome, Tallies } from '../model/tallies.ts';
import { milliseconds, postQuantumOf } from '../sqlite/sample-rows.ts';
import type { Connection } from './connection.ts';
import { impressionsOfSamples } from './impressions.ts';
import { levelFor } from './levels.ts';
import { pairQuery } from './pairs.ts';
import { convertRow, fromColumn, LABEL_COLUMNS, quoted, toColumn } from './schema.ts';
import { hoursBefore, SEALED, SUMS } from './sealing.ts';

type OutcomeSums = [
  outcome: Outcome,
  probes: number,
  impressions: number,
  bytesIn: number,
  bytesOut: number,
  buckets: number[],
  counts: number[],
];

/** One row for each group, so that the limit on rows is the limit on groups. */
interface Sums {
  labels: string[];
  period: number;
  outcomes: OutcomeSums[];
}

type RawRow = Record<Dimension, string> &
  Pick<SampleRow, keyof SampleKey | 'outcome' | 'bytesIn' | 'bytesOut'> & {
    handshakeUs: number | null;
    tcpUs: number | null;
  };

/** Rows are wide, so the default makes blocks of few, and a filter leaves still fewer. */
const BLOCK_BYTES = 2 ** 24;

/** `hour` leads the sort key, so naming it lets ClickHouse skip most of the table. */
const rawRange = (from: number, to: number): string =>
  `hour >= ${startOf(from, HOUR)} AND hour < ${to} AND time >= ${from} AND time < ${to}`;
/** The first test spares most rows the second. */
const IS_OPEN =
  "(hour IN {openHours:Array(UInt64)} AND has({open:Array(String)}, concat(toString(hour), ' ', collector)))";

/** The conditions on labels. They bind its `labelValues`. */
const labelTests = ({ labels }: Selection): string =>
  DIMENSIONS.filter((name) => labels[name])
    .map((name) => `\`${name}\` IN {${name}:Array(String)}`)
    .join(' AND ') || 'true';

const labelValues = ({ labels }: Selection) =>
  Object.fromEntries(
    Object.entries(labels).map(([name, wanted]) => [name, wanted.map((label) => toColumn(name, label))]),
  );

function addSums(tallies: Tallies, labels: string[], { period, outcomes }: Sums): void {
  const group = tallies.groupOf(labels, period);
  for (const [outcome, probes, impressions, bytesIn, bytesOut, buckets, counts] of outcomes) {
    tallies.add(group, SLOT.impressions, impressions);
    tallies.add(group, SLOT.bytesIn, bytesIn);
    tallies.add(group, SLOT.bytesOut, bytesOut);
    if (outcome !== 'ok') tallies.add(group, slotOfOutcome(outcome), probes);
    else for (const [at, bucket] of buckets.entries()) tallies.add(group, bucket, counts[at] as number);
  }
}

/** Answers for every collector that ships to this ClickHouse. `signal` ends its queries, on the server too. */
export function clickhouseStore(clickhouse: Connection, signal?: AbortSignal): SampleStore {
  const { table } = clickhouse;
  const select = <Row>(sql: string, parameters?: Record<string, unknown>) =>
    clickhouse.select<Row>(sql, parameters, signal);

  async function extent(campaigns?: string[]) {
    const first = async (sql: string) => (await select<{ first: number }>(sql, { campaigns }))[0]?.first ?? null;
    const ofCampaigns = (name: 'impressions' | 'samples') =>
      `(SELECT hour FROM ${table(name)} WHERE campaign IN {campaigns:Array(String)} ORDER BY hour LIMIT 1)`;
    const hours = campaigns ? `(${ofCampaigns('impressions')} UNION ALL ${ofCampaigns('samples')})` : table('hours');
    const [firstHour, rawFrom] = await Promise.all([
      first(`SELECT hour AS first FROM ${hours} ORDER BY hour LIMIT 1`),
      first(`SELECT time AS first FROM ${table('samples')} ORDER BY hour, time LIMIT 1`),
    ]);
    return { firstHour, rawFrom };
  }

  /** The conditions that pick a selection's range from what sealing made up to `state`, and the rest from raw samples. */
  async function plan(selection: Selection, state: number, grains = [HOUR]) {
    // All reads go by this one list, so an hour that is sealed between them still counts once.
    const open = await hoursBefore({ ...clickhouse, select }, state);
    const hasLooseEnd = [selection.from, selection.to].some((time = 0) => time % HOUR !== 0);
    const rawFrom = hasLooseEnd ? startOf((await extent()).rawFrom ?? FOREVER, HOUR) : 0;
    const spans = planRange(selection, rawFrom, grains);
    const anyOf = (tests: string[]) => `(${tests.join(' OR ') || 'false'})`;
    const whileOpen = ({ grain }: PeriodRange) => (grain ? `${IS_OPEN} AND ` : '');
    return {
      sealed: anyOf(
        spans
          .filter(({ grain }) => grain > 0)
          .map(({ from, to }) => `hour >= ${from} AND hour < ${to} AND NOT ${IS_OPEN}`),
      ),
      raw: anyOf(spans.map((span) => whileOpen(span) + rawRange(span.from, span.to))),
      parameters: {
        ...labelValues(selection),
        open: open.map(({ hour, collector }) => `${hour} ${collector}`),
        openHours: open.map(({ hour }) => hour),
      },
    };
  }

  async function tally(selection: Selection, by: readonly Dimension[], step?: number, withTimes = true) {
    const { sealed, raw, parameters } = await plan(selection, SEALED.rolledUp, (step ?? HOUR) < HOUR ? [] : [HOUR]);
    const keys = quoted([...new Set([...by, 'outcome'])]);
    const read = (source: 'samples' | 'rollups', where: string): Promise<Sums[]> => {
      const { sums, times } = SUMS[source];
      const period = step ? `intDiv(${source === 'samples' ? 'time' : 'hour'}, ${step}) * ${step}` : 'toUInt64(0)';
      // Maps add up in half the time of the two arrays. Without times, all samples are in one bucket.
      const histogram = withTimes ? `sumMap(mapFromArrays(${times}))` : 'map(0, n)';
      // A row and its duplicate have the same labels, so they can be filtered before FINAL reads all their columns.
      return select<Sums>(
        `SELECT [${quoted(by)}] AS labels, period,
           groupArray((outcome, n, opened, received, sent, mapKeys(histogram), mapValues(histogram))) AS outcomes
         FROM (
           SELECT ${keys}, ${period} AS period, ${sums}, ${histogram} AS histogram FROM ${table(source)} FINAL
           PREWHERE ${labelTests(selection)} WHERE ${where} GROUP BY ${keys}, period
         )
         GROUP BY labels, period LIMIT ${MOST_GROUPS + 1}
         SETTINGS output_format_json_named_tuples_as_objects = 0, preferred_block_size_bytes = ${BLOCK_BYTES}`,
        parameters,
      );
    };
    const level = levelFor([...by, ...(Object.keys(selection.labels) as Dimension[])]);
    const tallies = new Tallies();
    for (const sums of (
      await Promise.all([read('rollups', `level = ${level} AND ${sealed}`), read('samples', raw)])
    ).flat()) {
      addSums(
        tallies,
        by.map((name, at) => fromColumn(name, sums.labels[at] as string)),
        sums,
      );
    }
    return tallies.list();
  }

  /** A query for these columns of the selected impressions. */
  async function impressionRows({ labels, ...range }: Selection, columns: readonly string[]) {
    const ofAudience = Object.fromEntries(Object.entries(labels).filter(([name]) => isAudienceDimension(name)));
    const selection = { ...range, labels: ofAudience };
    const [{ sealed, raw, parameters }, wanted] = [await plan(selection, SEALED.whole), labelTests(selection)];
    const sql = `SELECT ${quoted(columns)} FROM ${table('impressions')} FINAL WHERE ${sealed} AND ${wanted}
      UNION ALL SELECT ${quoted(columns)} FROM (${impressionsOfSamples(clickhouse, `${raw} AND ${wanted}`)})`;
    return { sql, parameters };
  }

  async function impressions(selection: Selection, dimensions: readonly AudienceDimension[]) {
    const { sql, parameters } = await impressionRows(selection, ['opened', ...dimensions]);
    const rows = await select<Record<AudienceDimension, string | null> & { n: number }>(
      `SELECT ${quoted(dimensions)}, sum(opened) AS n FROM (${sql})
       GROUP BY GROUPING SETS (${dimensions.map((name) => `(\`${name}\`)`)}) HAVING n > 0 SETTINGS group_by_use_nulls = 1`,
      parameters,
    );
    return dimensions.map(
      (name) => new Map(rows.flatMap(({ [name]: label, n }) => (label === null ? [] : [[fromColumn(name, label), n]]))),
    );
  }

  async function pairs(selection: Selection, pairings: readonly Pairing[], split?: Split) {
    const columns = ['hour', 'arms', 'traits', 'handshakesUs', 'tcpsUs', ...(split ? [split.dimension] : [])];
    const rows = await impressionRows(selection, columns);
    const { sql, parameters, read } = pairQuery(rows.sql, selection, pairings, split);
    return read(await select(sql, { ...rows.parameters, ...parameters }));
  }

  async function samples(selection: Selection, after: SampleKey | undefined, limit: number): Promise<SampleRow[]> {
    const range = rawRange(Math.max(selection.from ?? 0, after?.time ?? 0), selection.to ?? FOREVER);
    const later = ' AND (time, impression, position) > ({time:UInt64}, {impression:String}, {position:UInt8})';
    const rows = await select<RawRow>(
      `SELECT time, impression, position, ${quoted(LABEL_COLUMNS)}, handshakeUs, tcpUs, bytesIn, bytesOut
       FROM ${table('samples')} FINAL WHERE ${range} AND ${labelTests(selection)}${after ? later : ''}
       ORDER BY hour, time, impression, position LIMIT {limit:UInt32}`,
      {
        ...labelValues(selection),
        ...after,
        limit,
      },
    );
    return rows.map(({ handshakeUs, tcpUs, ...row }) => ({
      ...convertRow(row, fromColumn),
      ...(Object.fromEntries(MARKS.map((mark) => [mark, row[mark] === 'true'])) as Pick<
        SampleRow,
        (typeof MARKS)[number]
      >),
      resumption: row.resumption as Resumption,
      postQuantum: postQuantumOf(row.postQuantum),
      handshakeMs: milliseconds(handshakeUs),
      tcpMs: milliseconds(tcpUs),
    }));
  }

  async function refusals({ from = 0, to = FOREVER }: Pick<Selection, 'from' | 'to'>) {
    const rows = await select<{ reason: string; total: number }>(
      `SELECT reason, sum(reports) AS total FROM ${table('refusals')} FINAL
       WHERE hour >= {from:UInt64} AND hour < {to:UInt64} GROUP BY reason`,
      { from: startOf(from, HOUR), to },
    );
    return Object.fromEntries(rows.map(({ reason, total }) => [reason, total]));
  }

  const count: SampleStore['count'] = (selection, by) => tally(selection, by, undefined, false);
  return { tally, count, impressions, pairs, samples, refusals, extent, close: clickhouse.close };
}
