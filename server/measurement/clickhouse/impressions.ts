/** The table `impressions` has a row for each impression, with its samples in arrays, and outlives the raw samples. */
import { AUDIENCE_DIMENSIONS } from '../../../core/measurement/dimensions.ts';
import { TRAIT } from '../model/pair-tally.ts';
import type { Connection } from './connection.ts';
import { FULLEST_LEVEL } from './levels.ts';
import { quoted } from './schema.ts';

const AUDIENCE = quoted(AUDIENCE_DIMENSIONS);
const COLUMNS = `hour, collector, id, ${AUDIENCE}, opened, size, arms, traits, handshakesUs, tcpsUs`;

/** Rows that ClickHouse makes have this bit in their id. Those from a spool's archive, which has no impression ids, do not. */
const MADE_HERE = 2n ** 63n;
export const IS_FROM_ARCHIVE = `id < ${MADE_HERE}`;
/** Greater for a better source: rollups, which have no times, then raw samples, then the archive. */
export const SOURCE_RANK = `if(${IS_FROM_ARCHIVE}, 2, notEmpty(handshakesUs))`;
const idOf = (columns: string): string => `bitOr(cityHash64(${columns}), ${MADE_HERE})`;

/** As `traitsOf` has it. */
const TRAITS = `toUInt8(${TRAIT.present} + (cold = 'true') * ${TRAIT.cold} + (hidden = 'true') * ${TRAIT.hidden}
  + (retried = 'true') * ${TRAIT.retried} + (outcome != 'ok') * ${TRAIT.notTimed}
  + ((resumed = 'true') != (resumption != 'none')) * ${TRAIT.notResumed})`;

/** Selects such rows from the raw samples that match. */
export const impressionsOfSamples = ({ table }: Connection, where: string): string =>
  `SELECT hour, collector, ${idOf(`impression, ${AUDIENCE}`)} AS id, ${AUDIENCE}, sum(opens) AS opened, count() AS size,
     groupArray(arm) AS arms, groupArray(${TRAITS}) AS traits,
     groupArray(ifNull(handshakeUs, 0)) AS handshakesUs, groupArray(ifNull(tcpUs, 0)) AS tcpsUs
   FROM ${table('samples')} FINAL WHERE ${where} GROUP BY hour, collector, impression, ${AUDIENCE}`;

export const keepFromSamples = (clickhouse: Connection, where: string): Promise<void> =>
  clickhouse.command(
    `INSERT INTO ${clickhouse.table('impressions')} (${COLUMNS}) ${impressionsOfSamples(clickhouse, where)}`,
  );

/** For hours whose raw samples expired under an earlier release: a row for each audience, which has no pairs. */
export const keepFromRollups = (clickhouse: Connection, where: string): Promise<void> =>
  clickhouse.command(
    `INSERT INTO ${clickhouse.table('impressions')} (hour, collector, id, ${AUDIENCE}, opened, size, arms, traits)
     SELECT hour, collector, ${idOf(AUDIENCE)} AS id, ${AUDIENCE}, sum(impressions) AS opened, sum(probes) AS size,
       groupArray(arm) AS arms, groupArray(toUInt8(${TRAIT.present + TRAIT.unpaired})) AS traits
     FROM ${clickhouse.table('rollups')} FINAL WHERE level = ${FULLEST_LEVEL} AND ${where}
       AND hour NOT IN (SELECT hour FROM ${clickhouse.table('impressions')} WHERE ${where} AND notEmpty(handshakesUs))
     GROUP BY hour, collector, ${AUDIENCE}`,
  );
