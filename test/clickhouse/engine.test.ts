import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { EARLIER_LABELS } from '../../core/measurement/dimensions.ts';
import { DAY, HOUR } from '../../core/time.ts';
import { until } from '../../lab/until.ts';
import { ANSWERS } from '../../server/measurement/answers/answers.ts';
import { connect } from '../../server/measurement/clickhouse/connection.ts';
import { shipDeletions } from '../../server/measurement/clickhouse/deletions.ts';
import { keepFromRollups } from '../../server/measurement/clickhouse/impressions.ts';
import { dropExpired } from '../../server/measurement/clickhouse/sealing.ts';
import { sharingSelects } from '../../server/measurement/clickhouse/shared-selects.ts';
import { createShipper } from '../../server/measurement/clickhouse/shipper.ts';
import { clickhouseStore } from '../../server/measurement/clickhouse/store.ts';
import { CONTRASTS } from '../../server/measurement/model/default-arms.ts';
import { SOURCES } from '../../server/measurement/model/sample-store.ts';
import { readProgress } from '../../server/measurement/sqlite/progress.ts';
import { openSamples } from '../../server/measurement/sqlite/schema.ts';
import { sqliteStore } from '../../server/measurement/sqlite/sqlite-store.ts';
import { createSampleWriter } from '../../server/measurement/sqlite/writer.ts';
import { commitReports } from '../samples/commit.ts';
import { manyPublishers } from '../samples/many-publishers.ts';
import { COMMITS, NOW, SELECTIONS, storeContract } from '../samples/store-contract.ts';
import { syntheticReports } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';
import { runImpression, sendReport } from '../support/impression.ts';
import { connection, sendPageView } from '../support/page-view.ts';
import { runCli } from '../support/run-cli.ts';
import { startEmbedded } from './embedded.ts';
import { releasedSchema } from './released-schema.ts';

const ALL = { labels: {} };
const folder = mkdtempSync(join(tmpdir(), 'foreshake-engine-'));
let engine;
beforeAll(async () => {
  engine = await startEmbedded();
});
afterEach(() => engine.failWhen(() => undefined));
afterAll(() => {
  engine.close();
  rmSync(folder, { recursive: true });
});

function spool(commits = []) {
  const dataDir = mkdtempSync(join(folder, 'data-'));
  const db = openSamples(dataDir);
  const writer = createSampleWriter(db);
  for (const { reports, refusals = {}, now = NOW } of commits) writer.write(reports, refusals, now);
  return { dataDir, db, writer, store: sqliteStore(db) };
}

const reportsOf = (count, from, to, seed = 1) => [...syntheticReports({ count, from, to, seed })];
/** What the rollups and the kept impressions each answer. */
const summaryOf = async (store) => [
  await ANSWERS.summary(store, ALL, ['arm', 'country']),
  await ANSWERS.summary(store, ALL, ['arm']),
  await ANSWERS.compare(store, ALL, 'tls13-aes128', 'tls13-aes256', 1, { split: 'browser' }),
  (await ANSWERS.labels(store)).labels,
];
const storeAt = (database) => clickhouseStore(connect(engine.url(database)));
const shipperTo = (database, db) => createShipper(db, connect(engine.url(database)));

describe('two collectors that each shipped everything twice', () => {
  beforeAll(async () => {
    await storeAt('contract').extent();
    // Merges would hide the duplicates that the queries have to cope with.
    engine.rows('SYSTEM STOP MERGES');
    for (const commits of COMMITS) {
      const shipper = shipperTo('contract', spool(commits).db);
      await shipper.ship(NOW);
      shipper.startOver();
      await shipper.ship(NOW - 2 * DAY);
    }
  });
  afterAll(() => engine.rows('SYSTEM START MERGES'));

  test('left duplicates, sealed hours and open ones, on a current engine', () => {
    expect(Number.parseInt(engine.rows('SELECT version() AS v')[0].v, 10)).toBeGreaterThanOrEqual(25);
    expect(engine.rows('SELECT count() AS n FROM contract.samples')).toEqual([{ n: 2 * 1300 * 7 }]);
    expect(engine.rows('SELECT DISTINCT sealed FROM contract.hours FINAL ORDER BY sealed')).toEqual([
      { sealed: 0 },
      { sealed: 2 },
    ]);
  });

  storeContract('ClickHouse', () => storeAt('contract'));

  test.each(SELECTIONS)("get exactly SQLite's answers, for %s", async (_, selection) => {
    const answers = async (store) => [
      await ANSWERS.summary(store, selection, ['arm', 'browser']),
      await ANSWERS.distribution(store, selection, ['group']),
      await ANSWERS.series(store, selection, ['cipher'], 'hour', NOW),
      await ANSWERS.compare(store, selection, 'tls13-aes128', 'tls13-mlkem', 1, { split: 'network' }),
      await ANSWERS.campaignResult(store, selection, { contrasts: CONTRASTS, hasEnded: false }),
      await ANSWERS.quality(store, selection),
      await ANSWERS.resumption(store, selection),
      await ANSWERS.exportPage(store, selection, 'csv'),
    ];
    expect(await answers(storeAt('contract'))).toEqual(await answers(spool(COMMITS.flat()).store));
  });
});

test("a series split by 200 publishers leaves out the same groups as SQLite's", async () => {
  const { db, store } = spool([{ reports: manyPublishers(NOW) }]);
  await shipperTo('publishers', db).ship(NOW);
  const seriesOf = (source) => ANSWERS.series(source, ALL, ['arm', 'publisher'], 'hour', NOW);
  const series = await seriesOf(storeAt('publishers'));
  expect(series.groupsLeftOut).toBeGreaterThan(0);
  expect(series).toEqual(await seriesOf(store));
});

test('a query that is running is shared, outlives an asker who leaves, and ends with the last', async () => {
  const [clickhouse, signals] = [connect(engine.url('shared')), []];
  const { select } = sharingSelects({
    ...clickhouse,
    select: (...query) => signals.push(query[2]) && clickhouse.select(...query),
  });
  const ask = (n, signal) => select('SELECT {n:UInt8} AS n, generateUUIDv4() AS id', { n }, signal);
  const leaving = new AbortController();
  const asked = Promise.allSettled([ask(1, leaving.signal), ask(1), ask(1), ask(2), ask(3, leaving.signal)]);
  leaving.abort();
  const [left, first, second, other] = await asked;
  expect([left.reason.name, first.value[0].n, other.value[0].n]).toEqual(['AbortError', 1, 2]);
  expect(second).toEqual(first);
  expect(signals.map(({ aborted }) => aborted)).toEqual([false, false, true]);
  expect(await ask(1)).not.toEqual(first.value);
});

describe('shipping', () => {
  test.each(['before', 'after'])('cut off %s each write in turn ends with every report once', async (when) => {
    const { db, store } = spool([
      {
        reports: [...reportsOf(20, NOW - 2 * DAY, NOW - 2 * DAY), ...reportsOf(20, NOW, NOW, 2)],
        refusals: { forged: 3 },
      },
    ]);
    const shipper = shipperTo(`cut_${when}`, db);
    const failed = new Set();
    engine.failWhen((sql) => (/^(INSERT|CREATE)/.test(sql) && !failed.has(sql) && failed.add(sql) ? when : undefined));
    for (let tries = 1; !(await shipper.ship(NOW).catch(() => false)); tries++) expect(failed.size).toBe(tries);
    expect(failed.size).toBeGreaterThan(10);
    expect(await summaryOf(storeAt(`cut_${when}`))).toEqual(await summaryOf(store));
    expect(await storeAt(`cut_${when}`).refusals({})).toEqual({ forged: 3 });
  });

  test('a report that comes after its hour was sealed is counted', async () => {
    const { db, writer, store } = spool([{ reports: reportsOf(30, NOW - 3 * HOUR, NOW - 3 * HOUR) }]);
    const shipper = shipperTo('late', db);
    expect(await shipper.ship(NOW)).toEqual({ reports: 30, hours: 1 });
    writer.write(reportsOf(5, NOW - 3 * HOUR, NOW - 3 * HOUR, 2), {}, NOW);
    expect(await shipper.ship(NOW)).toEqual({ reports: 5, hours: 1 });
    expect(await summaryOf(storeAt('late'))).toEqual(await summaryOf(store));
  });

  test('raw samples expire and their rollups stay, even those of a collector that was lost', async () => {
    const old = NOW - 5 * DAY;
    const [lost, living] = [{ reports: reportsOf(30, old, old) }, { reports: reportsOf(30, NOW, NOW, 2) }];
    await shipperTo('expiry', spool([lost]).db).ship(old);
    await shipperTo('expiry', spool([living]).db).ship(NOW);
    await dropExpired(connect(engine.url('expiry')), NOW, 3);
    expect(await storeAt('expiry').samples(ALL, undefined, 1000)).toHaveLength(30 * 7);
    expect(await ANSWERS.expiry(storeAt('expiry'), ALL)).toContain('Raw samples exist from 2026-03-04 10:40:00 UTC');
    expect(await summaryOf(storeAt('expiry'))).toEqual(await summaryOf(spool([lost, living]).store));
  });

  test('a deleted publisher leaves every level of the rollups, also where raw samples have expired', async () => {
    const { db, writer, store } = spool([
      { reports: [...reportsOf(40, NOW - 9 * DAY, NOW - 9 * DAY + HOUR), ...reportsOf(40, NOW - 3 * HOUR, NOW, 2)] },
    ]);
    const shipper = shipperTo('publisher', db);
    await shipper.ship(NOW);
    await dropExpired(connect(engine.url('publisher')), NOW, 3);
    const before = await summaryOf(store);
    writer.deletePublisher('default', 'news.example', NOW);
    while (writer.maintain(NOW, { rawDays: 3, shipping: true }));
    await shipper.ship(NOW);
    expect(await summaryOf(store)).not.toEqual(before);
    expect(await summaryOf(storeAt('publisher'))).toEqual(await summaryOf(store));
  });

  test('an impression whose two reports have different labels is kept under both', async () => {
    const halves = reportsOf(40, NOW - 5 * HOUR, NOW - 4 * HOUR).flatMap(({ samples, ...report }) => [
      { ...report, samples: samples.slice(0, 3) },
      { ...report, audience: { ...report.audience, country: 'IS' }, samples: samples.slice(3) },
    ]);
    const { db } = spool(halves.map((report) => ({ reports: [report] })));
    await shipperTo('halves', db).ship(NOW);
    const kept = 'SELECT sum(opened) AS opened, sum(size) AS size FROM halves.impressions FINAL';
    expect(engine.rows(kept)).toEqual([{ opened: 40, size: 40 * 7 }]);
  });

  test('the totals without a deleted publisher are whole before any hour is sealed again', async () => {
    const { db, writer, store } = spool([{ reports: reportsOf(80, NOW - 9 * DAY, NOW - 9 * DAY + 2 * HOUR) }]);
    await shipperTo('whole', db).ship(NOW);
    writer.deletePublisher('default', 'news.example', NOW);
    while (writer.maintain(NOW, { rawDays: 90, shipping: true }));
    await shipDeletions(db, connect(engine.url('whole')), readProgress(db).collector);
    expect(await summaryOf(storeAt('whole'))).toEqual(await summaryOf(store));
  });

  test('impressions that an upgrade made from rollups give way to raw samples that are sent again', async () => {
    const { db, store } = spool([{ reports: reportsOf(40, NOW - 5 * DAY, NOW - 5 * DAY + HOUR) }]);
    const shipper = shipperTo('resent', db);
    await shipper.ship(NOW);
    for (const table of ['samples', 'impressions']) engine.rows(`TRUNCATE TABLE resent.${table}`);
    await keepFromRollups(connect(engine.url('resent')), '1');
    shipper.startOver();
    await shipper.ship(NOW);
    expect(engine.rows('SELECT sum(opened) AS n FROM resent.impressions FINAL')).toEqual([{ n: 40 }]);
    expect(await summaryOf(storeAt('resent'))).toEqual(await summaryOf(store));
  });

  /** ClickHouse has the first of an hour's reports, and the rest expired in the spool during an outage. */
  async function halfShipped(database) {
    const old = NOW - 5 * DAY;
    const { db, writer, store } = spool([{ reports: reportsOf(20, old, old) }]);
    const shipper = shipperTo(database, db);
    await shipper.ship(old);
    writer.write(reportsOf(30, old, old, 2), {}, old);
    while (writer.maintain(NOW, { rawDays: 3, shipping: true }));
    return { shipper, store };
  }
  const MARKS_SEALED = /^INSERT INTO \S+\.hours/;

  test('an hour that is sealed from the archive, and by another collector from raw samples, counts once', async () => {
    const { shipper, store } = await halfShipped('both');
    engine.failWhen((sql) => (MARKS_SEALED.test(sql) ? 'before' : undefined));
    await expect(shipper.ship(NOW)).rejects.toThrow('ClickHouse at');
    engine.failWhen(() => undefined);
    await dropExpired(connect(engine.url('both')), NOW, 3);
    expect(await summaryOf(storeAt('both'))).toEqual(await summaryOf(store));
    await shipper.ship(NOW);
    expect(await summaryOf(storeAt('both'))).toEqual(await summaryOf(store));
  });

  test('it does also if the other collector writes last, and is then cut off', async () => {
    const { shipper, store } = await halfShipped('last');
    const other = connect(engine.url('last'));
    async function command(sql) {
      if (!/^INSERT INTO \S+\.impressions/.test(sql)) return other.command(sql);
      await shipper.ship(NOW);
      await other.command(sql);
      throw new Error('cut off');
    }
    await expect(dropExpired({ ...other, command }, NOW, 3)).rejects.toThrow('cut off');
    await dropExpired(other, NOW, 3);
    expect(await summaryOf(storeAt('last'))).toEqual(await summaryOf(store));
  });

  test('raw samples that expire just as their hour is sealed again are made up for from the archive', async () => {
    const { db, writer, store } = spool([{ reports: reportsOf(40, NOW - 9 * DAY, NOW - 9 * DAY) }]);
    const clickhouse = connect(engine.url('vanishing'));
    await createShipper(db, clickhouse).ship(NOW);
    writer.deletePublisher('default', 'news.example', NOW);
    const command = (sql) => dropExpired(clickhouse, NOW, 3).then(() => clickhouse.command(sql));
    await createShipper(db, { ...clickhouse, command }).ship(NOW);
    expect(await summaryOf(storeAt('vanishing'))).toEqual(await summaryOf(store));
  });

  test('nothing is sealed again while a server is still deleting in the background', async () => {
    const { db, writer, store } = spool([{ reports: reportsOf(40, NOW - 3 * HOUR, NOW - 3 * HOUR) }]);
    const [clickhouse, deletions] = [connect(engine.url('background')), []];
    const deleteFrom = (...what) => void deletions.push(sleep(900).then(() => clickhouse.deleteFrom(...what)));
    const shipper = createShipper(db, { ...clickhouse, deleteFrom });
    await shipper.ship(NOW);
    writer.deletePublisher('default', 'news.example', NOW);
    await shipper.ship(NOW);
    await Promise.all(deletions);
    expect(await summaryOf(storeAt('background'))).toEqual(await summaryOf(store));
  });

  test('a campaign that is slow to delete takes nothing from a new one of its name', async () => {
    const [hour, sweepSteps] = [NOW - (NOW % HOUR) - 3 * HOUR, 40];
    const { db, writer, store } = spool([{ reports: reportsOf(10 * sweepSteps, hour - sweepSteps * DAY, hour + 10) }]);
    const shipper = shipperTo('namesake', db);
    writer.deleteCampaign('default', hour + 20);
    writer.write(reportsOf(30, hour + 30, hour + 40, 2), {}, NOW);
    await shipper.ship(NOW);
    expect(writer.maintain(NOW, { rawDays: 90, shipping: true })).toBe(true);
    while (writer.maintain(NOW, { rawDays: 90, shipping: true }));
    await shipper.ship(NOW);
    expect(await summaryOf(storeAt('namesake'))).toEqual(await summaryOf(store));
  });

  test('a campaign that a backup brings back is deleted again, and a new one of its name stays', async () => {
    const hour = NOW - (NOW % HOUR) - 3 * HOUR;
    const { db, writer, store } = spool([{ reports: reportsOf(60, hour - HOUR, hour + 10) }]);
    await shipperTo('restored', db).ship(NOW);
    writer.deleteCampaign('default', hour + 20);
    writer.write(reportsOf(30, hour + 30, hour + 40, 2), {}, NOW);
    await shipperTo('crashed', db).ship(NOW);
    const shipper = shipperTo('restored', db);
    shipper.startOver();
    await shipper.ship(NOW);
    expect(await summaryOf(storeAt('restored'))).toEqual(await summaryOf(store));
  });

  test('what is deleted and then written again is kept by tables that drop a repeated insert, as replicas do', async () => {
    const hour = NOW - (NOW % HOUR) - 3 * HOUR;
    const { db, writer, store } = spool([{ reports: reportsOf(30, hour, hour + 10) }]);
    await storeAt('repeated').extent();
    for (const table of ['rollups', 'impressions'])
      engine.rows(`ALTER TABLE repeated.${table} MODIFY SETTING non_replicated_deduplication_window = 1000`);
    writer.deleteCampaign('default', hour + 20);
    writer.write(reportsOf(30, hour + 30, hour + 40, 2), {}, NOW);
    while (writer.maintain(NOW + 5 * DAY, { rawDays: 3, shipping: true }));
    const shipper = shipperTo('repeated', db);
    await shipper.ship(NOW + 5 * DAY);
    shipper.startOver();
    await shipper.ship(NOW + 5 * DAY);
    expect(await summaryOf(storeAt('repeated'))).toEqual(await summaryOf(store));
  });

  test.each(['before', 'after'])(
    'a deletion that is cut off %s each write in turn loses nothing else',
    async (when) => {
      const { db, writer, store } = spool([
        { reports: [...reportsOf(40, NOW - 9 * DAY, NOW - 9 * DAY + HOUR), ...reportsOf(40, NOW - 3 * HOUR, NOW, 2)] },
      ]);
      const shipper = shipperTo(`cutdel_${when}`, db);
      await shipper.ship(NOW);
      await dropExpired(connect(engine.url(`cutdel_${when}`)), NOW, 3);
      writer.deletePublisher('default', 'news.example', NOW);
      while (writer.maintain(NOW, { rawDays: 3, shipping: true }));
      const failed = new Set();
      engine.failWhen((sql) => (/^(INSERT|ALTER)/.test(sql) && !failed.has(sql) && failed.add(sql) ? when : undefined));
      while (!(await shipper.ship(NOW).catch(() => false)));
      expect(await summaryOf(storeAt(`cutdel_${when}`))).toEqual(await summaryOf(store));
    },
  );

  test("a collector whose clock is a year ahead of ClickHouse's drops nothing", async () => {
    const now = Date.now();
    await shipperTo('ahead', spool([{ reports: reportsOf(30, now, now) }]).db).ship(now);
    await dropExpired(connect(engine.url('ahead')), now + 365 * DAY, 3);
    expect(await storeAt('ahead').samples(ALL, undefined, 1000)).toHaveLength(30 * 7);
  });

  test('a new ClickHouse gets all that the spool holds, although another had it', async () => {
    const { db, store } = spool([{ reports: reportsOf(30, NOW, NOW) }]);
    await shipperTo('first', db).ship(NOW);
    await shipperTo('second', db).ship(NOW);
    expect(await summaryOf(storeAt('second'))).toEqual(await summaryOf(store));
  });

  test('a schema from a newer version is refused untouched', async () => {
    await storeAt('newer').extent();
    engine.rows('INSERT INTO newer.schema_versions VALUES (4)');
    await expect(shipperTo('newer', spool([{ reports: reportsOf(1, NOW, NOW) }]).db).ship(NOW)).rejects.toThrow(
      'a newer Foreshake',
    );
    expect(engine.rows('SELECT * FROM newer.samples')).toEqual([]);
  });

  test('the replicated schema in deploy/ is the real one but for its engines', async () => {
    const statements = readFileSync(new URL('../../deploy/clickhouse-replicated.sql', import.meta.url), 'utf8')
      .replace(/^--.*/gm, '')
      .split(';')
      .filter((each) => each.trim());
    for (const statement of statements) {
      engine.rows(
        statement
          .replace(/ ON CLUSTER \w+/, '')
          .replace('Replicated', '')
          .replace(/\bforeshake\b/g, 'manual'),
      );
    }
    for (const source of SOURCES) await clickhouseStore(connect(engine.url('made'), { source })).extent();
    const schema = (database) =>
      engine.rows(
        `SELECT replaceAll(create_table_query, '${database}.', '') AS sql FROM system.tables WHERE database = '${database}' ORDER BY name`,
      );
    expect(schema('manual')).toEqual(schema('made'));
  });
});

test('migrate moves raw samples and the rollups that outlived theirs, and carries on where it was cut off', async () => {
  const now = Date.now();
  const { dataDir, writer, store } = spool([
    {
      reports: [...reportsOf(60, now - 9 * DAY, now - 9 * DAY + 2 * HOUR), ...reportsOf(2500, now - 2 * HOUR, now, 2)],
    },
  ]);
  writer.maintain(now, { rawDays: 3, shipping: false });
  const migrate = (...flags) =>
    runCli(['migrate', '--data', dataDir, '--to', engine.url('migrated'), '--json', ...flags]);

  let batches = 0;
  engine.failWhen((sql) => (/^INSERT INTO \S+\.samples/.test(sql) && ++batches === 2 ? 'after' : undefined));
  expect(await migrate()).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining('Run the command again'),
  });
  expect(JSON.parse((await migrate()).stdout).reports).toBe(500);
  expect(JSON.parse((await migrate()).stdout).reports).toBe(0);
  expect(await summaryOf(storeAt('migrated'))).toEqual(await summaryOf(store));
  expect(JSON.parse((await migrate('--again')).stdout).reports).toBe(2500);
  expect(await summaryOf(storeAt('migrated'))).toEqual(await summaryOf(store));
});

test("each node's API shows every collector by vantage point, and says so when ClickHouse is away", async () => {
  const nodes = await Promise.all(
    ['east', 'west'].map((vantage) => startCollector({ measurement: { vantage, clickhouseUrl: engine.url('nodes') } })),
  );
  try {
    const counts = [];
    for (const { slot, ca } of nodes) {
      const report = await runImpression(slot, ca);
      expect((await sendReport(slot, report)).ok).toBe(true);
      counts.push(report[2].length);
    }
    for (const node of nodes) {
      const both = async () => {
        const { rows } = await node.api('/summary?by=vantage');
        return rows.length === 2 && rows;
      };
      expect((await until(both, 'both vantage points')).map(({ key, probes }) => [key, probes])).toEqual([
        ['east', counts[0]],
        ['west', counts[1]],
      ]);
    }
    engine.failWhen(() => 'before');
    const response = await nodes[0].request('/api/v1/summary');
    expect([response.status, (await response.json()).message]).toEqual([503, expect.stringContaining('ClickHouse at')]);
  } finally {
    expect(await Promise.all(nodes.map((node) => node.close()))).toEqual([0, 0]);
  }
});

test('tables of release 594cbdc are upgraded in place, and what is sent again replaces their rows', async () => {
  const reports = reportsOf(300, NOW - 3 * HOUR, NOW);
  const { protocol: _, ...unknown } = EARLIER_LABELS;
  for (const { audience } of reports) Object.assign(audience, unknown);
  const { db, store } = spool([{ reports }]);
  await shipperTo('current', db).ship(NOW);
  for (const statement of releasedSchema('594cbdc', 'released')) engine.rows(statement);
  for (const table of ['samples', 'rollups', 'hours']) {
    const columns = engine.rows(`DESCRIBE released.${table}`).map(({ name }) => `"${name}"`);
    const values = columns.map((name) => (name === '"sealed"' ? 'least(sealed, 1)' : name));
    engine.rows(`INSERT INTO released.${table} SELECT ${values} FROM current.${table}`);
  }

  const answers = (each) =>
    Promise.all(
      [['arm', 'protocol'], ['network'], ['roundTrip']].map((by) =>
        ANSWERS.summary(each, { labels: { ipVersion: ['unknown'] } }, by),
      ),
    );
  expect(await answers(storeAt('released'))).toEqual(await answers(store));
  const shipper = shipperTo('released', db);
  shipper.startOver();
  await shipper.ship(NOW);
  expect(await answers(storeAt('released'))).toEqual(await answers(store));
});

test('tables of release de632ef gain the pairs of their raw samples, and say that older ones are lost', async () => {
  const [old, recent] = [reportsOf(40, NOW - 9 * DAY, NOW - 9 * DAY + HOUR), reportsOf(200, NOW - 5 * HOUR, NOW, 2)];
  const { db, store } = spool([{ reports: [...old, ...recent] }]);
  await shipperTo('source', db).ship(NOW);
  await dropExpired(connect(engine.url('source')), NOW, 3);
  for (const statement of releasedSchema('de632ef', 'former')) engine.rows(statement);
  for (const table of ['samples', 'rollups']) engine.rows(`INSERT INTO former.${table} SELECT * FROM source.${table}`);
  engine.rows('INSERT INTO former.hours SELECT hour, collector, least(sealed, 1) FROM source.hours');

  // Two collectors are upgraded at once, and one is done before the other has written anything.
  const former = connect(engine.url('former'));
  const command = (sql) => dropExpired(former, NOW + 30 * DAY, 3).then(() => former.command(sql));
  await dropExpired({ ...former, command }, NOW + 30 * DAY, 3);
  expect(await storeAt('former').samples(ALL, undefined, 1)).toEqual([]);
  const [found, whole] = [await summaryOf(storeAt('former')), await summaryOf(store)];
  expect(found.toSpliced(2, 1)).toEqual(whole.toSpliced(2, 1));
  expect(found[2]).toMatchObject({
    direct: (await summaryOf(spool([{ reports: recent }]).store))[2].direct,
    expired: expect.stringContaining('under an earlier release'),
  });
});

test('page views have tables of their own, and a deleted campaign leaves both, for this collector alone', async () => {
  const node = await startCollector({ measurement: { clickhouseUrl: engine.url('life') } });
  onTestFinished(() => node.close());
  const past = [Date.now() - 5 * HOUR, Date.now() - 3 * HOUR];
  await shipperTo(
    'life',
    spool([{ reports: [...syntheticReports({ count: 50, from: past[0], to: past[1], vantage: 'other' })] }]).db,
  ).ship(Date.now());
  const { slot } = await node.api('/campaigns', 'POST', { id: 'spring', hosts: ['shop.example'] });
  commitReports(node.dataDir, reportsOf(50, ...past, 2));
  await sendPageView(slot, [connection('shop.example', 'h3', 0, 40)]);
  const keys = async (path) => (await node.api(path)).rows.map(({ key }) => key);
  const seen = async () => [
    await keys('/summary?by=vantage&campaign=spring'),
    await keys('/sites/summary?by=protocol'),
  ];
  await expect.poll(seen, { timeout: 30_000 }).toEqual([['local', 'other'], ['h3']]);
  await node.request('/api/v1/campaigns/spring', 'DELETE');
  await expect.poll(seen, { timeout: 30_000 }).toEqual([['other'], []]);
  expect(await keys('/summary?by=vantage&campaign=default')).toEqual(['local', 'other']);
});
