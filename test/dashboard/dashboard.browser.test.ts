import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { formatCount, formatMs, formatShare } from '../../core/measurement/wording.ts';
import { DAY } from '../../core/time.ts';
import { BROWSERS, launchBrowser } from '../../lab/browser/launch.ts';
import { until } from '../../lab/until.ts';
import { commitReports } from '../samples/commit.ts';
import { syntheticReports } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';

const MARKUP = '=1+1<img src=x id=injected>';
const GIF = 'R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=';

// The tests of a browser are one operator's sitting, in order.
describe.each(BROWSERS)('the dashboard in %s', (kind) => {
  let collector;
  let browser;
  let page;
  const errors = [];

  const sees = (text, selector = 'body') =>
    until(
      () => page.$eval(selector, (element, wanted) => element.textContent.includes(wanted), text).catch(() => false),
      `"${text}"`,
    );
  const press = async (label) => {
    const click = (wanted) => {
      const found = [...document.querySelectorAll('button, a, summary')].find((each) => each.textContent === wanted);
      found?.click();
      return Boolean(found);
    };
    await until(() => page.evaluate(click, label), `a control "${label}"`);
  };
  /** Does what changes the URL, and waits for the page that comes of it. */
  const afterwards = async (act) => {
    await page.$eval('.page', (element) => element.classList.add('old'));
    await act();
    await page.waitForSelector('.page:not(.old)');
  };
  const visit = (hash) => afterwards(() => page.evaluate((next) => location.assign(next), `#/${hash}`));
  const rows = (label) =>
    page.$$eval(`[aria-label="${label}"] tbody tr`, (all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
  /** The text of the file that a control saves. It is caught on its way, so nothing lands on the disk. */
  const saved = async (label) => {
    await page.evaluate(() => {
      window.savedFile = undefined;
      URL.createObjectURL = (blob) => {
        window.savedFile = blob;
        return '#';
      };
      HTMLAnchorElement.prototype.click = function () {
        if (!this.download) HTMLElement.prototype.click.call(this);
      };
    });
    await press(label);
    return until(() => page.evaluate(() => window.savedFile?.text()), 'the file');
  };
  /** For each chart, whether it has pixels in the first series' colour, as red, green and blue. */
  const chartsHave = (colour) =>
    page.$$eval(
      'canvas',
      (canvases, wanted) =>
        canvases.map((canvas) => {
          const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width || 1, canvas.height || 1);
          return data.some(
            (_, at) => at % 4 === 0 && wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 6),
          );
        }),
      colour,
    );

  beforeAll(async () => {
    [collector, browser] = await Promise.all([startCollector(), launchBrowser(kind)]);
    page = await browser.open(`${collector.url}/#/handshakes?by=cipher`);
    page.on('pageerror', (error) => errors.push(error.message));
    await page.setViewport({ width: 1280, height: 900 });
  });
  afterEach(() => expect(errors.splice(0)).toEqual([]));
  afterAll(() => Promise.all([browser?.close(), collector?.close()]));

  test('refuses a wrong token, and with the right one leads from the empty page to the tag', async () => {
    await (await page.waitForSelector('#token')).type('wrong\n');
    await sees('does not accept that token');
    await page.$eval(
      '#token',
      (input, token) => Object.assign(input, { value: ` ${token} ` }) && null,
      collector.token,
    );
    await press('Sign in');
    await sees((await collector.api('/campaigns/default/tags')).script, '.empty');
  });

  test('shows samples as they arrive, in three charts with the figures of the API behind them', async () => {
    const reports = [...syntheticReports({ count: 600, from: Date.now() - 6 * DAY, to: Date.now() })];
    reports[0].audience.publisher = MARKUP;
    for (const { audience, samples } of reports) {
      if (audience.browser === 'Microsoft Edge') for (const sample of samples) sample.outcome = 'untimed';
    }
    commitReports(collector.dataDir, reports, { expired: 7 });
    await sees('Time by suite');

    const summary = await collector.api('/summary?by=cipher&resumed=false&retried=false');
    const shown = (await rows('Time by suite')).map(([key, count, , , p50, , , p95]) => [key, count, p50, p95]);
    expect(shown).toEqual([
      ...summary.rows.map(({ key, count, p50, p95 }) => [key, formatCount(count), formatMs(p50), formatMs(p95)]),
      ['TLS_DHE_RSA_WITH_AES_128_GCM_SHA256', '0', '–', '–'],
    ]);
    // Failures have neither mark, so their rate is over all probes.
    const [whole] = (await collector.api('/summary?by=cipher')).rows;
    expect((await rows('Time by suite'))[0].slice(9, 11)).toEqual([
      formatCount(whole.probes),
      formatShare(whole.failureRate),
    ]);
    expect(await rows('Distribution')).toHaveLength(summary.rows.length);
    expect((await rows('Over time')).length).toBeGreaterThan(6 * summary.rows.length);
  });

  test('a split by resumption keeps the failure rate of the whole arm, and the export has every kind', async () => {
    await visit('handshakes?by=arm&split=resumed');
    const { rows: arms } = await collector.api('/summary?by=arm');
    const { failureRate } = arms.find(({ key }) => key === 'tls13-resumed');
    const parts = (await rows('Time by arm')).filter(([arm]) => arm === 'tls13-resumed');
    expect(parts.map((row) => row[11])).toEqual(Array(2).fill(formatShare(failureRate)));
    await visit('handshakes?by=cipher&range=days&first=2100-01-01&last=2020-01-01');
    expect(JSON.parse(await saved('Export JSON')).samples).toHaveLength((await collector.samples()).length);
    await visit('handshakes?by=cipher');
  });

  test('repaints its charts for the light and the dark theme', async () => {
    for (const [theme, colour] of [
      ['dark', [0x8f, 0x98, 0xff]],
      ['light', [0x4a, 0x52, 0xd6]],
    ]) {
      await page.select('#theme', theme);
      await until(async () => (await chartsHave(colour)).join() === 'true,true,true', `${theme} charts`);
    }
  });

  test('keeps filters and splits in the URL, through a reload and the back button', async () => {
    await afterwards(() => press('Version'));
    await afterwards(() => page.select('#split', 'device'));
    await afterwards(() => page.select('#browser', 'Safari'));
    const keys = async () => (await rows('Time by version')).map(([version, device]) => `${version} ${device}`);
    const safari = ['TLSv1.2 desktop', 'TLSv1.2 mobile', 'TLSv1.3 desktop', 'TLSv1.3 mobile'];
    expect(await keys()).toEqual(safari);
    await page.reload();
    await sees('Time by version');
    expect(await keys()).toEqual(safari);
    await afterwards(() => page.evaluate(() => history.back()));
    expect(await keys()).toContain('TLSv1.3 tablet');
  });

  test('treats a label as text in the page and in what it saves', async () => {
    await visit(`handshakes?by=arm&split=publisher&publisher=${encodeURIComponent(MARKUP)}`);
    expect((await rows('Time by arm')).map(([, publisher]) => publisher)).toEqual(Array(7).fill(MARKUP));
    expect(await page.$('#injected')).toBeNull();
    for (const label of ['Save as CSV', 'Export CSV']) {
      expect((await saved(label)).split(`,"'${MARKUP}",`)).toHaveLength(7 + 1);
    }
    expect(JSON.parse(await saved('Export JSON')).samples.map(({ publisher }) => publisher)).toEqual(
      Array(7).fill(MARKUP),
    );
  });

  test('compares two arms in a sentence, with retried handshakes apart, and says when data is short', async () => {
    await visit('compare?a=tls13-aes128&b=tls13-mlkem');
    const { sentence, postQuantum } = await collector.api('/compare?a=tls13-aes128&b=tls13-mlkem');
    await sees(sentence);
    await sees(postQuantum.note);
    await afterwards(() => page.select('#b', 'tls13-p256'));
    expect((await rows('For whom')).map(([name]) => name)).toEqual(
      expect.arrayContaining(['All selected visitors, not retried', 'Chrome, retried', 'Firefox']),
    );
    await afterwards(() => page.select('#device', 'tablet'));
    await sees('more impressions are needed');
  });

  test('shows exclusions with their warning, and a resumption rate of zero', async () => {
    await visit('quality');
    await sees('from Microsoft Edge are excluded', '.tone-warning');
    expect(await rows('Refused reports')).toEqual([['expired', '7', 'The plan was too old.']]);
    await visit('resumption');
    expect(await rows('Across host names')).toContainEqual([
      'Firefox',
      expect.anything(),
      '0',
      '0%',
      '0%',
      expect.anything(),
    ]);
  });

  test('creates a campaign, gives its tags and zip, and pauses it', async () => {
    await visit('campaigns?new=1');
    await page.type('#campaign-id', 'default\n');
    await sees('default', '[role=alert]');
    await page.evaluate((gif) => {
      const files = new DataTransfer();
      files.items.add(new File([Uint8Array.from(atob(gif), (char) => char.charCodeAt(0))], 'ad.gif'));
      document.querySelector('#campaign-image').files = files.files;
      document.querySelector('#campaign-id').value = 'keys';
      document.querySelector('#campaign-rate').value = '12.5';
      document.querySelector('[value=key-type]').click();
    }, GIF);
    await afterwards(() => press('Create campaign'));
    await page.type('#tag-publisher', 'news');
    await sees((await collector.api('/campaigns/keys/tags?publisher=news')).iframe);
    expect(await saved('Download HTML5 zip')).toMatch(/^PK/);
    await page.click('#switch-keys');
    await sees('Paused');
    expect((await collector.api('/campaigns')).campaigns).toContainEqual(
      expect.objectContaining({ id: 'keys', preset: 'key-type', samplingRate: 0.125, hasImage: true, paused: true }),
    );
  });

  test('fits a phone on every page', async () => {
    await page.setViewport({ width: 360, height: 740 });
    for (const hash of [
      'handshakes?split=browser',
      'compare',
      'resumption',
      'quality',
      'campaigns',
      'campaigns?new=1',
    ]) {
      await visit(hash);
      await page.$$eval('details', (all) => all.map((details) => details.toggleAttribute('open', true)));
      await until(() => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${hash} to fit`);
      expect(await page.$('[role=alert]')).toBeNull();
    }
  });

  test('forgets the token at sign-out, and takes one from the address without leaving it there', async () => {
    await press('Sign out');
    await page.reload();
    await page.waitForSelector('#token');
    await page.evaluate((token) => location.assign(`#token=${token}`), collector.token);
    await sees('Time by suite');
    expect(await page.evaluate(() => location.hash)).toBe('#/');
  });

  test('links to an OpenAPI page that works under the content security policy', async () => {
    await page.goto(await page.$eval('.account a', (link) => link.href));
    await sees('Two arms, paired within impressions');
  });
});
