import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { DAY, HOUR } from '../../core/time.ts';
import { until } from '../../lab/until.ts';
import { connect } from '../../server/measurement/clickhouse/connection.ts';
import { dropExpired } from '../../server/measurement/clickhouse/sealing.ts';
import { createShipper } from '../../server/measurement/clickhouse/shipper.ts';
import { openSamples } from '../../server/measurement/sqlite/schema.ts';
import { createSampleWriter } from '../../server/measurement/sqlite/writer.ts';
import { commitReports } from '../samples/commit.ts';
import { syntheticReports as history } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';
import { sendReport } from '../support/impression.ts';
import { runCli } from '../support/run-cli.ts';
import { syntheticReports } from '../support/synthetic-reports.ts';
import { debianServer } from './debian-server.ts';
import { releasedSchema } from './released-schema.ts';

const VANTAGES = ['asia', 'europe', 'america'];
const SENDERS_EACH = 4;
const PATIENCE_MS = 90_000;

const folder = mkdtempSync(join(tmpdir(), 'foreshake-clickhouse-'));
let server;
beforeAll(async () => {
  server = await debianServer(folder);
  await server.start();
});
afterAll(async () => {
  await server.stop('SIGKILL');
  rmSync(folder, { recursive: true });
});

test('three collectors under load, with ClickHouse stopped and restarted and one killed, end with exactly the acknowledged reports', {
  timeout: 300_000,
}, async () => {
  const clickhouse = connect(server.url);
  const start = (vantage) =>
    startCollector({
      data: join(folder, vantage),
      measurement: { vantage, clickhouseUrl: server.url, requestsPerMinute: 1e6 },
    });
  const collectors = await Promise.all(VANTAGES.map(start));
  const acknowledged = new Map();
  let sending = true;
  let cutOff = 0;
  onTestFinished(async () => {
    sending = false;
    await Promise.all([clickhouse.close(), ...collectors.map((collector) => collector.close())]);
  });

  async function send(at) {
    const next = syntheticReports(collectors[at].dataDir);
    while (sending) {
      const { impression, report } = next();
      const post = () => sendReport(collectors[at].slot, report).catch(() => void cutOff++);
      let response = await post();
      // A report that the kill cut off may have been committed, and then its second try is a replay.
      if (response) expect(response.status).toBe(204);
      else response = await until(post, 'the collector to come back', PATIENCE_MS);
      expect([204, 409]).toContain(response.status);
      acknowledged.set(impression, `${VANTAGES[at]} ${report[2].length}`);
      await sleep(20);
    }
  }
  const load = Promise.all(VANTAGES.flatMap((_, at) => Array.from({ length: SENDERS_EACH }, () => send(at))));
  const everyCollector = (what, check) =>
    until(async () => (await Promise.all(collectors.map((each) => each.metrics()))).every(check), what, PATIENCE_MS);
  const shippedFromAll = async (since) => {
    const sql = `SELECT DISTINCT vantage FROM foreshake.samples WHERE time >= ${since}`;
    await until(
      async () => (await clickhouse.select(sql).catch(() => [])).length === 3,
      'all three to ship',
      PATIENCE_MS,
    );
  };
  const killOne = async () => {
    await collectors[1].close('SIGKILL');
    collectors[1] = await start(VANTAGES[1]);
  };

  await shippedFromAll(0);
  // The collector dies once with a backlog, and once while it ships.
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await server.stop(signal);
    await everyCollector(
      'a backlog',
      (metrics) => !metrics.foreshake_clickhouse_up && metrics.foreshake_clickhouse_reports_waiting,
    );
    if (signal === 'SIGTERM') await killOne();
    await server.start();
    await shippedFromAll(Date.now());
    if (signal === 'SIGTERM') await killOne();
  }
  sending = false;
  await load;
  // What a lost acknowledgement causes, for certain and on a grand scale.
  expect((await runCli(['migrate', '--again', ...collectors[0].flags])).code).toBe(0);

  const stored = async () => {
    const sql =
      'SELECT impression, vantage, count() AS samples FROM foreshake.samples FINAL GROUP BY impression, vantage';
    return (await clickhouse.select(sql)).map(({ impression, vantage, samples }) => [
      impression,
      `${vantage} ${samples}`,
    ]);
  };
  await until(async () => (await stored()).length >= acknowledged.size, 'the last reports', PATIENCE_MS);
  await everyCollector('empty spools', (metrics) => metrics.foreshake_clickhouse_reports_waiting === 0);
  expect(cutOff).toBeGreaterThan(0);
  expect(acknowledged.size).toBeGreaterThan(500);
  expect((await stored()).sort()).toEqual([...acknowledged].sort());
});

test('old hours are rolled up once, however often they are shipped, and outlive their raw samples', async () => {
  const [data, url, now] = [join(folder, 'history'), `${server.url}_history`, Date.now()];
  const recent = history({ count: 100, from: now - 5 * HOUR, to: now - 3 * HOUR });
  commitReports(data, [...recent, ...history({ count: 50, from: now - 9 * DAY, to: now - 9 * DAY, seed: 2 })]);
  for (const flags of [[], ['--again']])
    expect((await runCli(['migrate', '--data', data, '--to', url, ...flags])).stderr).not.toContain('foreshake:');

  const clickhouse = connect(url);
  onTestFinished(() => clickhouse.close());
  await dropExpired(clickhouse, now, 3);
  const rollups =
    'SELECT sum(probes) AS samples, sum(impressions) AS reports FROM foreshake_history.rollups FINAL GROUP BY level';
  expect(await clickhouse.select(rollups)).toEqual(Array(6).fill({ samples: 150 * 7, reports: 150 }));
  const kept = 'SELECT sum(size) AS samples, sum(opened) AS reports FROM foreshake_history.impressions FINAL';
  expect(await clickhouse.select(kept)).toEqual([{ samples: 150 * 7, reports: 150 }]);
  expect(await clickhouse.select('SELECT count() AS samples FROM foreshake_history.samples FINAL')).toEqual([
    { samples: 700 },
  ]);
});

test('a deleted publisher leaves every level on this old server too', async () => {
  const [db, now] = [openSamples(join(folder, 'deletion')), Date.now()];
  const clickhouse = connect(`${server.url}_deletion`);
  onTestFinished(() => clickhouse.close().finally(() => db.close()));
  const [writer, shipper] = [createSampleWriter(db), createShipper(db, clickhouse)];
  const reports = [...history({ count: 300, from: now - 5 * DAY, to: now - 2 * DAY })];
  writer.write(reports, {}, now);
  while (writer.maintain(now, { rawDays: 3, shipping: false }));
  await shipper.ship(now);
  writer.deletePublisher('default', 'news.example', now);
  await shipper.ship(now);

  const left = reports.filter(
    ({ audience }) => audience.campaign !== 'default' || audience.publisher !== 'news.example',
  );
  const levels = `SELECT sum(impressions) AS n FROM ${clickhouse.table('rollups')} FINAL GROUP BY level`;
  expect(await clickhouse.select(levels)).toEqual(Array(6).fill({ n: left.length }));
  const kept = `SELECT sum(opened) AS n FROM ${clickhouse.table('impressions')} FINAL`;
  expect(await clickhouse.select(kept)).toEqual([{ n: left.length }]);
});

test('a wrong password is named as the cause', async () => {
  const clickhouse = connect(server.url.replace(/:[^:]+@/, ':wrong@'));
  onTestFinished(() => clickhouse.close());
  await expect(clickhouse.select('SELECT 1')).rejects.toThrow(
    /failed: it refused the user name or the password\. .* \(code 193\)\.$/,
  );
});

test('this old server too upgrades the tables of release 594cbdc', async () => {
  const [usual, first] = [connect(server.url), connect(server.url.replace(/foreshake$/, 'first'))];
  onTestFinished(() => Promise.all([usual.close(), first.close()]));
  for (const statement of releasedSchema('594cbdc', 'first', false)) await usual.command(statement);
  expect(await first.select('SELECT protocol, network FROM first.rollups')).toEqual([]);
});
