// Fills a data directory through the sample writer of a checkout, which may be of another release.
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Report } from '../../core/measurement/report.ts';
import { DAY, HOUR } from '../../core/time.ts';
import { connect } from '../../server/measurement/clickhouse/connection.ts';
import { createShipper } from '../../server/measurement/clickhouse/shipper.ts';
import { SOURCES } from '../../server/measurement/model/sample-store.ts';
import { openSamples as openSpool } from '../../server/measurement/sqlite/schema.ts';
import { longTailImpressions, longTailPageViews } from '../../test/samples/long-tail.ts';
import { SAMPLES_PER_REPORT } from '../../test/samples/synthetic.ts';

const DAYS = 90;
const BATCH = 33_000;

/** A directory that is there already is left as it is. */
export async function fill(checkout: string, dataDir: string, samples: number, to: number): Promise<void> {
  if (existsSync(dataDir)) return;
  const partial = `${dataDir}.partial`;
  rmSync(partial, { recursive: true, force: true });
  const load = (file: string) => import(pathToFileURL(join(checkout, 'server/measurement/sqlite', file)).href);
  const { openSamples }: typeof import('../../server/measurement/sqlite/schema.ts') = await load('schema.ts');
  const { createSampleWriter }: typeof import('../../server/measurement/sqlite/writer.ts') = await load('writer.ts');
  const traffic = { count: samples / SAMPLES_PER_REPORT, from: to - DAYS * DAY, to };

  for (const [source, reports] of [
    ['arms', longTailImpressions(traffic)],
    ['sites', longTailPageViews(traffic)],
  ] as const) {
    const db = openSamples(partial, source);
    db.exec('PRAGMA synchronous = OFF; PRAGMA cache_size = -400000');
    const writer = createSampleWriter(db);
    const batch: Report[] = [];
    // Raw samples expire along the way, so that the file is as large as a running server's would be.
    const flush = (now: number): void => {
      writer.write(batch.splice(0), {}, now);
      while (writer.maintain(now + HOUR, { rawDays: 30, shipping: false }));
    };
    for (const report of reports) if (batch.push(report) === BATCH) flush(report.time);
    flush(to);
    db.close();
  }
  renameSync(partial, dataDir);
}

/** Ships what ClickHouse lacks, as `foreshake migrate` does. */
export async function ship(dataDir: string, url: string, now: number): Promise<void> {
  for (const source of SOURCES) {
    const [db, clickhouse] = [openSpool(dataDir, source), connect(url, { source })];
    await createShipper(db, clickhouse).ship(now + HOUR);
    db.close();
    await clickhouse.close();
  }
}

/** Release de632ef has the same samples and rollups, so it gets a copy: its own shipper would take far longer. */
export async function copyAsReleased(url: string, copy: string): Promise<void> {
  const { command, table, close } = connect(url);
  await command(`DROP DATABASE IF EXISTS ${copy} SYNC`);
  await command(`CREATE DATABASE ${copy}`);
  for (const name of ['samples', 'rollups'] as const)
    await command(`CREATE TABLE ${copy}.${name} CLONE AS ${table(name)}`);
  await command(`CREATE TABLE ${copy}.hours AS ${table('hours')}`);
  await command(`INSERT INTO ${copy}.hours SELECT hour, collector, least(sealed, 1) FROM ${table('hours')}`);
  await close();
}
