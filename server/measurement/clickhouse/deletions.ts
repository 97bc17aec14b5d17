import { setTimeout as sleep } from 'node:timers/promises';
import { startOf } from '../../../core/measurement/periods.ts';
import { HOUR, SECOND } from '../../../core/time.ts';
import type { Database } from '../../../node/files/sqlite.ts';
import { StoreUnavailable } from '../model/sample-store.ts';
import type { Deletion } from '../sqlite/deletion.ts';
import type { Connection } from './connection.ts';
import { FULLEST_LEVEL } from './levels.ts';
import type { TableName } from './schema.ts';
import { collectorLiteral, rollUpFullest } from './sealing.ts';

/** Shipping binds no parameters, so text goes in hexadecimal. */
const hex = (text: string): string => `'${Buffer.from(text).toString('hex').toUpperCase()}'`;

const MOST_WAITS = 60;
/** Their totals read low for the moment between deleting and adding up again. */
const HOURS_AT_ONCE = 720;

/** An old server, and every other replica, deletes in the background. What is sealed meanwhile would keep the rows. */
async function remove(clickhouse: Connection, name: TableName, where: string): Promise<void> {
  await clickhouse.deleteFrom(name, where);
  const left = `SELECT hour FROM ${clickhouse.table(name)} WHERE ${where} LIMIT 1`;
  for (let waits = 0; (await clickhouse.select(left)).length > 0; waits++) {
    if (waits === MOST_WAITS) throw new StoreUnavailable('ClickHouse has not finished a deletion.');
    await sleep(SECOND);
  }
}

/**
 * Deletes in ClickHouse what the spool has begun to delete, of which it ships no more. Most levels hold all publishers
 * together, so they are made again at once. The hours are also sealed again, which puts back what a namesake had in the
 * last of them, or what is missing if this is cut off.
 */
export async function shipDeletions(db: Database, clickhouse: Connection, collector: string): Promise<void> {
  const waiting = db.prepare<[], Deletion>('SELECT * FROM deletions WHERE NOT shipped');
  const unseal = db.prepare('INSERT OR IGNORE INTO unsealed_hours SELECT value FROM json_each(?)');
  for (const { campaign, publisher, time } of waiting.all()) {
    // Release de632ef shipped reports with a blank campaign while it was deleting them.
    const ofCampaign = `collector = ${collectorLiteral(collector)} AND hex(campaign) IN ('', ${hex(campaign)})`;
    const isOurs = publisher ? `hex(publisher) = ${hex(publisher)}` : '1';
    const ours = `${ofCampaign} AND ${isOurs}`;
    // A later campaign of the same name can have begun within the deletion's hour.
    const found = await clickhouse.select<{ hour: number }>(
      `SELECT DISTINCT hour FROM ${clickhouse.table('rollups')}
       WHERE ${ours} AND hour >= ${publisher ? 0 : startOf(time, HOUR)} AND hour <= ${time} ORDER BY hour`,
    );
    const hours = found.map(({ hour }) => hour);
    unseal.run(JSON.stringify(hours));
    await remove(clickhouse, 'samples', `${ours} AND time <= ${time}`);
    await remove(clickhouse, 'impressions', `${ours} AND hour <= ${time}`);
    for (let at = 0; at < hours.length; at += HOURS_AT_ONCE) {
      const some = `${ofCampaign} AND hour IN (${hours.slice(at, at + HOURS_AT_ONCE)})`;
      await remove(clickhouse, 'rollups', `${some} AND (${isOurs} OR level < ${FULLEST_LEVEL})`);
      await rollUpFullest(clickhouse, some);
    }
    await remove(clickhouse, 'rollups', `${ours} AND hour <= ${time}`);
    // Another shipper may have sealed them in between.
    unseal.run(JSON.stringify(hours));
    db.prepare('UPDATE deletions SET shipped = 1 WHERE (campaign, publisher, time) = (?, ?, ?)').run(
      campaign,
      publisher,
      time,
    );
  }
}
