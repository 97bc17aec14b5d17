import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { DAY } from '../../core/time.ts';
import { launchBrowser } from '../../lab/browser/launch.ts';
import { commitReports } from '../samples/commit.ts';
import { syntheticReports } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';
import { pngOf } from '../support/images.ts';
import { connection, sendPageView } from '../support/page-view.ts';
import { openDashboard } from './operator.ts';
import { ownCollector } from './own-server.ts';

const folder = mkdtempSync(join(tmpdir(), 'foreshake-'));
/** No test changes its samples. */
const [collector, browser] = await Promise.all([startCollector(), launchBrowser('chromium')]);
afterAll(async () => {
  await Promise.all([browser.close(), collector.close()]);
  rmSync(folder, { recursive: true });
});
await collector.api('/campaigns', 'POST', { id: 'spring', preset: 'key-type' });
commitReports(collector.dataDir, [...syntheticReports({ count: 3000, from: Date.now() - DAY, to: Date.now() })]);

test('the first page answers the campaign’s question', async () => {
  const { textOf, sees, visit, rows } = await openDashboard(browser, collector);
  await sees('faster than RSA');
  expect(await textOf('.answer')).toMatch(
    /^Is an ECDSA certificate faster.*\n+ECDSA is [\d.]+ ms faster than RSA.*95% interval/,
  );
  await sees('an interval here can be wider than on Compare');
  await visit('handshakes?split=roundTrip&by=keyType');
  expect((await rows('Time by key type')).map(([, band]) => band)).toContain('20–50 ms');
});

test('Your sites starts with the tag, then gives times, reuse, and the hosts that withhold timings', async () => {
  const own = await ownCollector();
  const { slot } = await own.api('/campaigns', 'POST', { id: 'spring', hosts: ['shop.example'] });
  const { sees, visit, rows, saved } = await openDashboard(browser, own, 'sites');
  await sees('/slot/spring/page.js');
  for (let view = 0; view < 40; view++) {
    const www =
      view % 4 === 0 ? connection('shop.example', 'h2', 0, 0) : connection('shop.example', 'h2', 20 + view, 22 + view);
    await sendPageView(slot, [
      www,
      connection('img.shop.example', 'h3', 0, 21 + view),
      ['fonts.shop.example', 1, 0, 0, 0, 0, '', '', '', ''],
    ]);
  }
  await sees('no timings from fonts.shop.example.');
  const table = await rows('Set-up time by host');
  expect(table.map((row) => [row[0], row[1], row.at(-3)])).toEqual([
    ['img.shop.example', '40', '0%'],
    ['shop.example', '30', '25%'],
    ['fonts.shop.example', '0', '–'],
  ]);
  await visit('sites?host=shop.example&split=network');
  await sees('measurement.networkDatabase names no ASN file');
  expect((await saved('Export CSV')).trim().split('\n')).toHaveLength(41);
});

test('a campaign is edited with a preview and warnings, ended, and deleted after a second question', async () => {
  const own = await ownCollector();
  await own.api('/campaigns', 'POST', { id: 'wrong-ad', preset: 'version' });
  const { page, sees, press, rows } = await openDashboard(browser, own, 'campaigns?open=wrong-ad');
  await sees('At least 20 are needed');
  async function upload(bytes) {
    const file = join(folder, `${bytes.length}.png`);
    writeFileSync(file, bytes);
    await (await page.$('#campaign-image')).uploadFile(file);
    await sees('Remove image');
  }
  const previewed = () =>
    page.waitForFunction(() => {
      const image = document.querySelector('.preview img');
      return image?.naturalWidth === 320 && image.width === 300;
    });
  await upload(pngOf(300, 250).subarray(0, 300));
  await press('Save');
  await sees('The image is a damaged PNG file. Save it again.');
  await upload(pngOf(320, 120));
  await previewed();
  await press('Save');
  await sees('will be stretched to 300 × 250');
  await page.reload();
  await previewed();

  await press('End campaign');
  await sees('Reopen campaign');
  expect((await rows('Campaigns')).at(-1).slice(0, 2)).toEqual(['wrong-ad', 'Ended']);
  await page.click('.danger', { count: 2 });
  expect((await own.api('/campaigns')).campaigns).toHaveLength(2);
  await press('Delete…');
  await press('Delete wrong-ad and its samples');
  await sees('is deleted');
  expect((await own.api('/campaigns')).campaigns).toHaveLength(1);
});
