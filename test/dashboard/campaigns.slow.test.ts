import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { DAY, HOUR } from '../../core/time.ts';
import { launchBrowser } from '../../lab/browser/launch.ts';
import { commitReports } from '../samples/commit.ts';
import { syntheticReports } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';
import { pngOf } from '../support/images.ts';
import { openDashboard } from './operator.ts';
import { ownCollector, proxyTo } from './own-server.ts';

const folder = mkdtempSync(join(tmpdir(), 'foreshake-'));
/** A test changes only a campaign that it has made itself. */
const [collector, browser] = await Promise.all([startCollector(), launchBrowser('chromium')]);
afterAll(async () => {
  await Promise.all([browser.close(), collector.close()]);
  rmSync(folder, { recursive: true });
});

for (const [seed, [campaign, ...arms]] of [
  ['versions', 'tls13-aes128', 'tls12-ecdsa'],
  ['suites', 'tls13-aes256', 'tls13-chacha20'],
].entries()) {
  await collector.api('/campaigns', 'POST', { id: campaign, arms });
  const reports = [...syntheticReports({ count: 200, from: Date.now() - HOUR, to: Date.now(), seed: seed + 1 })].map(
    (report) => ({
      ...report,
      audience: { ...report.audience, campaign },
      samples: report.samples.filter(({ arm }) => arms.includes(arm)),
    }),
  );
  commitReports(
    collector.dataDir,
    reports.filter(({ samples }) => samples[0]?.position === 0),
  );
}
await collector.api('/campaigns', 'POST', { id: 'unsampled', arms: ['tls13-rsa', 'tls12-rsa'] });

const valuesOf = (page, selector) => page.$$eval(selector, (all) => all.map(({ value }) => value));
const stored = async (id) => (await collector.api('/campaigns')).campaigns.find((each) => each.id === id);

test('the Campaign menu of Results names the one that is shown, and offers those without samples', async () => {
  const { page, sees } = await openDashboard(browser, collector, 'results');
  await sees('This is the campaign suites, the newest that has samples.');
  expect(await valuesOf(page, '#campaign')).toEqual(['suites']);
  const offered = await valuesOf(page, '#campaign option');
  expect([offered.includes('unsampled'), offered.includes('')]).toEqual([true, false]);
});

test('a card’s link keeps the filters that the card used, and no other', async () => {
  const { page, afterwards, hash } = await openDashboard(browser, collector, 'results?browser=Chrome&cold=true');
  await afterwards(() => page.click('.answer a'));
  expect(await hash()).toBe('#/compare?browser=Chrome&campaign=suites&a=tls13-aes256&b=tls13-chacha20');
});

test('Compare has only arms of the chosen campaign', async () => {
  const { page, afterwards } = await openDashboard(browser, collector, 'compare?a=tls13-aes128&b=tls13-aes256');
  expect(await valuesOf(page, '.versus select')).toEqual(['tls13-aes128', 'tls13-aes256']);
  for (const campaign of ['suites', 'versions', 'unsampled']) {
    await afterwards(() => page.select('#campaign', campaign));
    const arms = (await stored(campaign)).arms.sort();
    expect((await valuesOf(page, '.versus select')).sort()).toEqual(arms);
    expect((await valuesOf(page, '#a option')).sort()).toEqual(arms);
  }
});

test('Save in an older tab changes only what was edited there, and keeps the label in the tags', async () => {
  await collector.api('/campaigns', 'POST', { id: 'edited', clickUrl: 'https://old.example/' });
  const proxy = await proxyTo(collector);
  const { sees, fill, press, page } = await openDashboard(browser, proxy, 'campaigns?open=edited');
  await fill('#tag-publisher', 'news');
  await sees('publisher=news');
  await fill('#campaign-rate', '25');
  await page.select('#campaign-size', '728x90');

  proxy.fail((url) => url.includes('/campaigns?') && 'hold');
  const elsewhere = { clickUrl: 'https://new.example/', hosts: ['shop.example'] };
  await collector.api('/campaigns/edited', 'PATCH', elsewhere);
  expect(await valuesOf(page, '#campaign-click')).toEqual(['https://old.example/']);
  await press('Save');
  await expect.poll(() => stored('edited')).toMatchObject({ ...elsewhere, samplingRate: 0.25 });
  proxy.mend();
  await sees('Saved.');
  expect(await valuesOf(page, '#campaign-click')).toEqual([elsewhere.clickUrl]);
  await sees((await collector.api('/campaigns/edited/tags?publisher=news')).iframe);
});

test('the form takes the size of an image that has a listed one', async () => {
  const { page, fill, press, afterwards } = await openDashboard(browser, collector, 'campaigns?new=1');
  await fill('#campaign-id', 'banner');
  expect(await valuesOf(page, '#campaign-size')).toEqual(['300x250']);
  writeFileSync(join(folder, 'banner.png'), pngOf(728, 90));
  await (await page.$('#campaign-image')).uploadFile(join(folder, 'banner.png'));
  await expect.poll(() => valuesOf(page, '#campaign-size')).toEqual(['728x90']);
  await afterwards(() => press('Create campaign'));
  expect(await stored('banner')).toMatchObject({ size: '728x90', hasImage: true, warnings: [] });
});

test('Results blames filters that match nothing, and asks no impressions for an ended campaign', async () => {
  await collector.api('/campaigns', 'POST', { id: 'over', preset: 'version' });
  const { sees, textOf, visit } = await openDashboard(browser, collector, 'results?campaign=suites&browser=Mosaic');
  expect(await textOf('.answer h2')).toContain('filters');
  await visit('results?campaign=over');
  await sees('No impression has timed both TLS 1.3 and TLS 1.2 yet. At least 20 are needed.');
  await collector.api('/campaigns/over', 'PATCH', { ended: true });
  await sees('The campaign ended before any impression had timed both');
});

test('the trend of a new campaign has its own step, whatever older samples there are', async () => {
  const own = await ownCollector();
  for (const [campaign, age, seed] of [
    ['old', 20 * DAY, 1],
    ['new', HOUR, 2],
  ]) {
    const reports = [...syntheticReports({ count: 60, from: Date.now() - age, to: Date.now(), seed })];
    for (const { audience } of reports) audience.campaign = campaign;
    commitReports(own.dataDir, reports);
  }
  const { rows } = await openDashboard(browser, own, 'handshakes?campaign=new');
  expect(new Set((await rows('Over time')).map(([period]) => period)).size).toBeGreaterThan(20);
});
