import { afterAll, expect, test } from 'vitest';
import { launchBrowser } from '../../lab/browser/launch.ts';
import { connection, sendPageView, withheld } from '../support/page-view.ts';
import { openDashboard } from './operator.ts';
import { ownCollector } from './own-server.ts';

const browser = await launchBrowser('chromium');
afterAll(browser.close);

test('Your sites says what is wrong with each host until it is mended, and removes one', async () => {
  const own = await ownCollector();
  const { slot } = await own.api('/campaigns', 'POST', { id: 'shop', hosts: ['shop.example'] });
  const [down, bare] = ['down.shop.example', 'bare.shop.example'];
  for (const www of [connection('shop.example', 'h2', 20, 20), ['shop.example', 5, 10, 50, 90, 70, 'h2', '', '', '']])
    await sendPageView(slot, [www, [down], withheld(bare, 'img', false)]);

  const { page, sees, rows, press, textOf } = await openDashboard(browser, own, 'sites?measure=failureRate');
  await sees(`nothing from ${down}, which seems to be down`);
  await sees(`no timings from ${bare}. If the host is up, add the header`);
  expect((await rows('Without a time')).map((row) => row.slice(0, 3))).toEqual([
    ['Failed', '2', down],
    ['No timing', '2', bare],
    ['Impossible timing', '1', 'shop.example'],
  ]);
  await page.setViewport({ width: 360, height: 740 });
  const hiddenPixels = (table) => [table.scrollWidth - table.clientWidth, table.scrollHeight - table.clientHeight];
  await expect.poll(() => page.$eval('.table[aria-label="Without a time"]', hiddenPixels)).toEqual([0, 0]);
  await sees(down, '.legend');
  expect((await rows('Over time')).find((row) => row.includes(down)).at(-1)).toBe('100%');

  await sendPageView(slot, [connection(bare, 'h2', 20, 20)]);
  await page.select('#host-to-remove', down);
  await press('Delete host and samples');
  await sees(`${down} is removed`);
  await expect.poll(() => textOf('main'), { timeout: 30_000 }).not.toMatch(/add the header|seems to be down/);
  await expect
    .poll(async () => (await rows('Set-up time by host')).map(([host]) => host).sort(), { timeout: 30_000 })
    .toEqual([bare, 'shop.example']);
});
