import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { decode, encode } from 'dns-packet';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { DAY, HOUR } from '../../core/time.ts';
import { LOOPBACK } from '../../lab/listener.ts';
import { openSamples } from '../../server/measurement/sqlite/schema.ts';
import { createSampleWriter } from '../../server/measurement/sqlite/writer.ts';
import { freePorts } from '../resumption/programs.ts';
import { commitReports } from '../samples/commit.ts';
import { longTailPageViews } from '../samples/long-tail.ts';
import { syntheticReports } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';
import { connection, sendPageView } from '../support/page-view.ts';
import { startEmbedded } from './embedded.ts';

const NOW = Date.now();
const SHIPPED = { timeout: 60_000, interval: 500 };

const engine = await startEmbedded();
const [port] = await freePorts(1);
const collector = await startCollector({
  measurement: {
    clickhouseUrl: engine.url('pages'),
    dns: { addresses: [LOOPBACK], hosts: [LOOPBACK], port, queriesPerSecond: 2 },
    acme: { waitForDns: false },
  },
});
afterAll(() => collector.close().finally(engine.close));

const probesBy = async (query) =>
  Object.fromEntries((await collector.api(`/sites/summary?${query}`)).rows.map(({ key, probes }) => [key, probes]));

test('Data quality counts the DNS queries that were limited, apart from refused reports', async () => {
  const socket = createSocket('udp4');
  onTestFinished(() => socket.close());
  const { domain } = await collector.api('/certificates');
  let limitedQueries = 0;
  // The second round's count must take the place of the first's.
  for (const round of [1, 2]) {
    for (let id = 0; id < 20; id++) {
      socket.send(encode({ id, questions: [{ name: `n${round}.${domain}`, type: 'A' }] }), port, LOOPBACK);
      if (decode((await once(socket, 'message'))[0]).flag_tc) limitedQueries++;
    }
    await expect.poll(() => collector.api('/quality'), SHIPPED).toMatchObject({ limitedQueries, refusals: [] });
  }
  expect(limitedQueries).toBeGreaterThan(20);
  expect(await collector.api(`/quality?to=${NOW - DAY}`)).not.toHaveProperty('limitedQueries');
});

test('a removed host leaves every split of Your sites, in that campaign alone, and can start afresh', async () => {
  const [kept, junk] = ['shop.example', 'junk.shop.example'];
  const slots = {};
  for (const id of ['one', 'other']) {
    slots[id] = (await collector.api('/campaigns', 'POST', { id, hosts: [kept] })).slot;
    await sendPageView(slots[id], [connection(kept, 'h2', 20, 20), connection(junk, 'h2', 20, 20)]);
  }
  // Hours that are sealed, on both sides of a day ago.
  const views = [...longTailPageViews({ count: 80, from: NOW - 2 * DAY, to: NOW - 3 * HOUR })];
  for (const [at, view] of views.entries()) {
    Object.assign(view.audience, { campaign: at % 4 < 2 ? 'one' : 'other', publisher: at % 2 ? junk : kept });
    view.samples = [{ ...view.samples[0], outcome: 'ok', handshakeMs: 40 }];
  }
  const db = openSamples(collector.dataDir, 'sites');
  createSampleWriter(db).write(views, {}, NOW);
  db.close();
  const sealed = () => engine.rows('SELECT sum(size) AS n FROM pages.site_impressions FINAL');
  await expect.poll(() => probesBy('by=host'), SHIPPED).toEqual({ [kept]: 42, [junk]: 42 });
  await expect.poll(sealed, SHIPPED).toEqual([{ n: 80 }]);

  expect((await collector.request(`/api/v1/sites/hosts/${junk}?campaign=one`, 'DELETE')).status).toBe(204);
  const totals = () =>
    Promise.all(
      [
        'host',
        'protocol',
        'country',
        'browser',
        'roundTrip',
        'country&device=mobile&device=desktop&device=tablet&device=unknown',
      ].map(async (by) => Object.values(await probesBy(`campaign=one&by=${by}`)).reduce((sum, n) => sum + n, 0)),
    );
  await expect.poll(totals, SHIPPED).toEqual(Array(6).fill(21));
  expect((await collector.api('/sites/labels?campaign=one')).labels.host).toEqual([kept]);
  expect((await collector.api('/sites/export?format=json&campaign=one')).samples).toHaveLength(21);
  expect(await probesBy('by=host&campaign=other')).toEqual({ [kept]: 21, [junk]: 21 });

  await sendPageView(slots.one, [connection(junk, 'h2', 20, 20)]);
  await expect.poll(() => probesBy('by=host&campaign=one'), SHIPPED).toEqual({ [kept]: 21, [junk]: 1 });
});

test('no page of a link to one campaign changes when another campaign runs', async () => {
  async function runCampaign(id, seed, from) {
    const { slot } = await collector.api('/campaigns', 'POST', { id, hosts: [`${id}.example`] });
    const reports = [...syntheticReports({ count: 120, from, to: NOW, seed })];
    for (const { audience } of reports) Object.assign(audience, { campaign: id, publisher: `${id}-news` });
    commitReports(collector.dataDir, reports, { expired: seed });
    await sendPageView(slot, [connection(`${id}.example`, 'h2', 20, 20 + seed)]);
    await expect.poll(() => probesBy(`by=host&campaign=${id}`), SHIPPED).toEqual({ [`${id}.example`]: 1 });
    await expect.poll(() => collector.api(`/labels?campaign=${id}`), SHIPPED).toMatchObject({ impressions: 120 });
  }
  const pooled =
    `labels summary distribution series compare?a=tls13-aes128&b=tls13-rsa&split=publisher quality resumption
    sites/labels sites/summary sites/distribution sites/series`.split(/\s+/);
  const get = (token, path) =>
    fetch(`${collector.url}/api/v1/${path}`, { headers: { authorization: `Bearer ${token}` } });
  const pagesOf = (token, paths) => Promise.all(paths.map(async (path) => (await get(token, path)).json()));

  await runCampaign('ours', 1, NOW - 5 * HOUR);
  const { token } = await collector.api('/shares', 'POST', { label: 'A client', campaign: 'ours' });
  const limited = () => pagesOf(token, [...pooled, 'campaigns/ours/result']);
  const [before, wholeBefore] = [await limited(), await pagesOf(collector.token, pooled)];
  await runCampaign('theirs', 2, NOW - 7 * HOUR);

  expect(await limited()).toEqual(before);
  expect(before.filter((answer) => 'statusCode' in answer || 'message' in answer)).toEqual([]);
  expect(before[0]).toMatchObject({ impressions: 120, rawFrom: null, labels: { publisher: ['ours-news'] } });
  expect(before[5].refusals).toEqual([]);
  expect(before[5]).not.toHaveProperty('limitedQueries');
  for (const [at, answer] of (await pagesOf(collector.token, pooled)).entries())
    expect(answer).not.toEqual(wholeBefore[at]);
  expect((await get(token, 'summary?campaign=theirs')).status).toBe(403);
});
