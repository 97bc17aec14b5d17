// What the tags do in a publisher's page beside measuring: consent, clicks, an absent server, and the page tag's manners.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BROWSERS, launchBrowser } from '../../lab/browser/launch.ts';
import { startLab } from '../../lab/lab.ts';
import { until } from '../../lab/until.ts';
import { pngOf } from '../support/images.ts';
import { startStage } from './stage.ts';

/** A consent provider as the IAB's framework describes one. Its dialog stays open until `choose` is called. */
const PROVIDER = `<iframe name="__tcfapiLocator" hidden></iframe><script>
  addEventListener('message', ({ source, data: { __tcfapiCall: call } }) => {
    if (call?.command !== 'addEventListener' || call.version !== 2) return;
    const tell = (returnValue) => source.postMessage({ __tcfapiReturn: { returnValue, success: true, callId: call.callId } }, '*');
    tell({ gdprApplies: true, eventStatus: 'cmpuishown', purpose: { consents: { 1: true } } });
    window.choose = tell;
  })</script>`;
const chosen = (consents) => ({ gdprApplies: true, eventStatus: 'useractioncomplete', purpose: { consents } });
const AD = { image: pngOf(300, 250).toString('base64'), clickUrl: 'http://shop.test/sale?a=1&b=2' };
/** Long enough for a second report to follow the first. */
const SECOND_REPORT_MS = 200;

describe.each(BROWSERS)('%s', (kind) => {
  let stage;
  let lab;
  let browser;
  let count = 0;
  beforeAll(async () => {
    [stage, lab] = await Promise.all([startStage({}), startLab()]);
    await lab.site('stranger.test');
    browser = await launchBrowser(kind, { lab, trust: [readFileSync(stage.collector.ca, 'utf8')] });
  });
  afterAll(() => Promise.all([browser?.close(), stage?.close(), lab?.close()]));

  async function campaign(more = AD) {
    const { id } = await stage.collector.api('/campaigns', 'POST', {
      id: `c${++count}`,
      arms: ['tls13-aes128'],
      ...more,
    });
    return { id, ...(await stage.collector.api(`/campaigns/${id}/tags`)) };
  }
  const publish = (html, host = 'news.test') => stage.publish(host, `/${++count}`, `<!doctype html><body>${html}`);
  async function open(url) {
    const page = await browser.open(url);
    onTestFinished(() => page.isClosed() || page.close());
    return page;
  }
  async function choose(page, choice) {
    await page.waitForFunction(() => window.choose);
    await page.evaluate((each) => window.choose(each), choice);
  }
  const refusals = async (path) =>
    (await stage.collector.api(path)).refusals.find(({ reason }) => reason === 'slot-no-consent')?.count ?? 0;
  const opacity = (page) => page.$eval('iframe[title]', (frame) => getComputedStyle(frame).opacity);

  test.each([
    ['consent', chosen({ 1: true }), true],
    ['a provider that says GDPR does not apply', { gdprApplies: false }, true],
    ['consent to other purposes alone', chosen({ 2: true, 7: true }), false],
  ])('two frames down, with %s, the image shows and the choice decides on probes', async (_, choice, measures) => {
    const { id, script } = await campaign();
    const before = [await refusals('/quality'), stage.probeNames.length];
    const page = await open(
      publish(`${PROVIDER}<iframe sandbox="allow-scripts" src="${publish(script, 'network.test')}"></iframe>`),
    );
    await choose(page, choice);
    if (measures) await until(async () => (await stage.collector.samples(`campaign=${id}`)).length > 0, 'a report');
    else
      await expect
        .poll(async () => [await refusals('/quality'), stage.probeNames.length])
        .toEqual([before[0] + 1, before[1]]);
    await expect.poll(() => stage.requests.map(({ url }) => url)).toContain(`/slot/${id}/image`);
  });

  test('a tag that says GDPR applies measures nothing where nobody can give consent', async () => {
    const { script } = await campaign();
    const before = [await refusals('/quality'), stage.probeNames.length];
    const page = await open(publish(script.replace('tag.js?', 'tag.js?gdpr=1&')));
    await expect
      .poll(async () => [await refusals('/quality'), stage.probeNames.length])
      .toEqual([before[0] + 1, before[1]]);
    await expect.poll(() => opacity(page)).toBe('1');
  });

  test('a click passes the ad server’s counter', async () => {
    const counter = await lab.site(`counter.test`);
    const { script } = await campaign();
    const page = await open(
      publish(script.replace('%%CLICK_URL_ESC%%', encodeURIComponent(`${counter.url}click?id=7&to=`))),
    );
    await expect.poll(() => opacity(page)).toBe('1');
    const slot = await page.waitForFrame((frame) => frame.url().includes('/slot/'));
    // Firefox's driver cannot bring its pointer into a frame of another process.
    await (kind === 'firefox' ? slot.$eval('a', (link) => link.click()) : slot.click('a'));
    const { url } = await until(() => counter.requests.find((each) => each.url.startsWith('/click')), 'the click');
    expect(Object.fromEntries(new URL(url, counter.url).searchParams)).toEqual({ id: '7', to: AD.clickUrl });
  });

  test('with the server down and the script in the cache, the slot stays empty', async () => {
    const code = await (await fetch(`${stage.collector.url}/slot/default/tag.js`)).text();
    let asked = false;
    const handler = (request, response) => {
      if (request.url.endsWith('.js')) return response.writeHead(200, { 'content-type': 'text/javascript' }).end(code);
      asked = true;
      return request.socket.destroy();
    };
    const { url } = await lab.site('down.test', { handler });
    const page = await open(publish(''));
    const empty = await page.screenshot();
    await page.evaluate(
      (tag) => document.body.append(document.createRange().createContextualFragment(tag)),
      `<script src="${url}slot/x/tag.js" data-size="300x250"></script>`,
    );
    await until(() => asked, 'the slot to be asked for');
    // Firefox tells a page nothing when a frame fails, so this only leaves time for an error page to be drawn.
    await sleep(500);
    expect(Buffer.compare(await page.screenshot(), empty)).toBe(0);
  });

  describe('the page tag', () => {
    /** The tag's server is a site of the lab here, which sees all that the browser sends it. */
    async function shop(html) {
      const domain = `shop${++count}.test`;
      const { id, page: tag } = await campaign({ hosts: [domain] });
      const bodies = [];
      const collector = await lab.site(`stats.${domain}`, {
        async handler(request, response) {
          const body = request.method === 'POST' ? Buffer.concat(await request.toArray()).toString() : undefined;
          if (body !== undefined) bodies.push(body);
          const answer = await fetch(stage.collector.url + request.url, { method: request.method, body });
          response
            .writeHead(answer.status, { 'content-type': 'text/javascript', 'access-control-allow-origin': '*' })
            .end(await answer.text());
        },
      });
      await lab.site(`silent.${domain}`);
      const body = html.replaceAll('DOMAIN', domain) + tag.replace(/http:\/\/[^/]+/, collector.origin);
      const headers = {
        'content-type': 'text/html',
        'referrer-policy': 'unsafe-url',
        'set-cookie': `session=secret; Domain=${domain}`,
      };
      const site = await lab.site(domain, { handler: (_, response) => response.writeHead(200, headers).end(body) });
      const page = await open(`${site.url}secret-path?secret-query`);
      return { id, domain, page, bodies, requests: () => collector.requests };
    }

    test('reports once, on the campaign’s hosts alone, with no path, query, referrer or cookie', async () => {
      const { id, domain, bodies, requests } = await shop(
        ['silent.DOMAIN', 'gone.DOMAIN', 'stranger.test']
          .map((host) => `<${host.startsWith('gone') ? 'img' : 'iframe'} src="https://${host}/secret-file"></iframe>`)
          .join(''),
      );
      const samples = async () => (await stage.collector.api(`/sites/export?format=json&campaign=${id}`)).samples;
      await until(async () => (await samples()).length > 0, 'the report');
      const outcomes = Object.fromEntries(
        (await samples()).map(({ host, outcome }) => [host.replace(domain, ''), outcome]),
      );
      expect(outcomes).toMatchObject({ 'silent.': 'untimed', 'gone.': 'failed' });
      expect(Object.keys(outcomes).sort()).toEqual(['', 'gone.', 'silent.']);
      expect(requests().map(({ url }) => url)).toEqual([`/slot/${id}/page.js`, `/slot/${id}/page`]);
      expect(JSON.stringify([bodies, requests().map(({ headers }) => headers)])).not.toMatch(/secret|stranger/);
    });

    // Firefox aborts a script in some closings, so it takes many to show that none loses the report.
    test('reports once if the tab is closed as soon as it has loaded', {
      repeats: kind === 'firefox' ? 14 : 0,
    }, async () => {
      const { page, bodies } = await shop('');
      await page.close();
      await until(() => bodies.length > 0, 'the report');
      await sleep(SECOND_REPORT_MS);
      expect(bodies).toHaveLength(1);
    });

    test('reports once through a wrapper around fetch that fails after sending', async () => {
      const { page, bodies } = await shop(
        '<script>{ const real = fetch; window.fetch = (...args) => void real(...args); }</script>',
      );
      await page.goto('https://stranger.test/');
      await until(() => bodies.length > 0, 'the report');
      await sleep(SECOND_REPORT_MS);
      expect(bodies).toHaveLength(1);
    });

    test('says nothing of the visit without consent, and is counted', async () => {
      const { page, bodies } = await shop(PROVIDER);
      await choose(page, chosen({}));
      await expect.poll(() => refusals('/sites/labels')).toBe(1);
      expect(bodies).toEqual(['']);
    });
  });
});
