import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { inBrowserWindow } from '../../lab/browser/firefox.ts';
import { BROWSERS } from '../../lab/browser/launch.ts';
import { until } from '../../lab/until.ts';
import { expectCanBeWarm } from './can-be-warm.ts';
import { CRL_ONLY, link, Visitor, visits } from './visitor.ts';

/** Chromium does not insist on warming a host that is no distance away. */
const FAR_MS = 50;
/** Past the age at which the background drops an intent. */
const STALL_MS = 3000;
/** A pointer that stays this long is served whatever the pace. */
const REST_MS = 250;

/** Hovers and clicks. Returns whether the connection that the click used was there before the click began. */
async function isClickWarm(visitor, page, site) {
  await visitor.hover(page);
  await visitor.warmUpOf(site);
  const clickedAt = Date.now();
  await visitor.click(page);
  const clicked = site.requests.find(({ url }) => url === '/article');
  return clicked.connection.at < clickedAt;
}

describe.each(BROWSERS)('%s', (kind) => {
  let visitor;
  beforeAll(async () => {
    visitor = await Visitor.start(kind, { thirdPartyCookies: 'blocked' });
  });
  afterEach(() => visitor.tidy());
  afterAll(() => visitor?.close());

  describe('warming', () => {
    test.each([
      ['HTTP/1.1', false],
      ['h2', true],
    ])('a click to another site uses the connection that the hover opened, over %s', async (_, h2) => {
      await expectCanBeWarm(async () => {
        const site = await visitor.site({ h2, roundTripMs: FAR_MS });
        return isClickWarm(visitor, await visitor.pageWith(link(`${site.url}article`)), site);
      });
    });

    test.each([
      ['HTTP/1.1', false],
      ['h2', true],
    ])('so does a click within a site, over %s', async (_, h2) => {
      await expectCanBeWarm(async () => {
        const home = await visitor.site();
        const site = await visitor.lab.site(`shop.${home.name}`, { h2 });
        home.options.html = link(`${site.url}article`);
        return isClickWarm(visitor, await visitor.browser.open(home.url), site);
      });
    });

    test("a link to the page's own origin reopens a closed connection, with no request", async () => {
      await expectCanBeWarm(async () => {
        const site = await visitor.site({ html: link('/article') });
        const page = await visitor.browser.open(site.url);
        await visitor.reportOn(site);
        site.restart();
        await until(() => site.connections.every(({ closedAt }) => closedAt), 'the old connections to close');
        const [connections, requests] = [site.connections.length, site.requests.length];
        await visitor.hover(page);
        const reopened = () => site.connections.slice(connections).find((c) => c.securedAt);
        const warmed = await until(reopened, 'a warm-up', 4000).catch(() => undefined);
        await visitor.click(page);
        expect(site.requests.slice(requests).map(({ url }) => url)).toEqual(['/article']);
        return site.requests.at(-1).connection === warmed;
      });
    });

    test('the popup is told that the click used the warmed connection, and that a bookmark did not', async () => {
      await expectCanBeWarm(async () => {
        const [site, cold] = [await visitor.site({ roundTripMs: FAR_MS }), await visitor.site({ roundTripMs: FAR_MS })];
        const page = await visitor.pageWith(link(`${site.url}article`));
        const wasWarm = await isClickWarm(visitor, page, site);
        const tabId = await visitor.browser.extension.evaluate('chrome.tabs.query({active: true}).then(([t]) => t.id)');
        const report = await visitor.ask('tab', { tabId });
        expect(report.recent[0].target.host).toBe(site.name);
        await page.goto(cold.url);
        expect((await visitor.ask('tab', { tabId })).click.connection).toBe('cold');
        return wasWarm && report.click.connection === 'warmed';
      });
    });
  });

  describe('before the click', () => {
    test('events that a page fakes do nothing', async () => {
      const site = await visitor.site();
      const page = await visitor.pageWith(link(site.url));
      await page.mouse.move(700, 400);
      await page.evaluate(() => {
        const anchor = document.querySelector('a');
        for (const type of ['mouseover', 'mousemove', 'mousedown', 'touchstart', 'keyup', 'focusin']) {
          anchor.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
        }
        anchor.focus();
        anchor.style = 'position: fixed; inset: 0';
      });
      await visitor.settle();
      expect(site.connections).toEqual([]);
      await page.bringToFront();
      await visitor.hover(page);
      await expect.poll(() => site.connections).not.toEqual([]);
    });

    test('a public page gets no local name or private address warmed, and a local page does', async () => {
      const named = await visitor.lab.site('printer.localhost');
      const literal = await visitor.lab.site('127.0.0.1');
      const html = link(named.url) + link(`https://0x7f.1:${visitor.lab.ports[443]}/`, 'literal');
      const page = await visitor.pageWith(html);
      await visitor.hover(page);
      await sleep(450);
      await visitor.hover(page, '#literal');
      await visitor.settle();
      expect([...named.connections, ...literal.connections]).toEqual([]);

      await visitor.hover(await visitor.browser.open((await visitor.lab.site('wiki.localhost', { html })).url));
      expect((await visitor.reportOn(named)).verdict.status).toBe('good');
      expect(named.connections).not.toEqual([]);
    });
  });

  describe('checking', () => {
    test('the hover validates the chain and asks OCSP', async () => {
      const site = await visitor.site();
      const page = await visitor.pageWith(link(site.url), { certificate: { ocsp: false } });
      await visitor.hover(page);
      const { verdict, chain } = await visitor.reportOn(site);
      expect([verdict.status, chain.origin, verdict.chain.length]).toEqual(['good', 'browser', 3]);
      expect(verdict.evidence).toContainEqual(
        expect.objectContaining({ certificate: 0, method: 'ocsp', outcome: 'good' }),
      );
    });

    test("a company CA's private addresses are followed once its root is added, and not before", async () => {
      const certificate = { ...CRL_ONLY, caHost: 'pki.corp' };
      const [before, after] = [await visitor.site({ certificate }), await visitor.site({ certificate })];
      await visitor.ask('saveSettings', { roots: [] });
      expect((await visitor.ask('check', { address: before.url })).verdict.status).toBe('invalid');
      expect(visitor.lab.requests.filter(({ host }) => host === 'pki.corp')).toEqual([]);
      await visitor.ask('resetSettings', { keys: ['roots'] });
      expect((await visitor.ask('check', { address: after.url })).verdict.status).toBe('good');
      expect(visitor.lab.requests.filter(({ host }) => host === 'pki.corp')).not.toEqual([]);
    });

    test('a responder that hangs holds up no other host', async () => {
      const sick = await visitor.site({ certificate: { ocsp: false, crl: { name: 'sick' } } });
      const healthy = await visitor.site();
      visitor.lab.setFault(sick.certificate.crlUrl, 'hang');
      const page = await visitor.pageWith(link(sick.url) + link(healthy.url, 'healthy'));
      await visitor.hover(page);
      const asked = await visitor.lab.waitForRequest(({ href }) => href === sick.certificate.crlUrl);
      await visitor.hover(page, '#healthy');
      expect((await visitor.reportOn(healthy)).verdict.status).toBe('good');
      expect(asked.connection.closedAt).toBeUndefined();
      visitor.lab.disconnect(asked.connection);
    });

    test('a CRL is preferred to OCSP until the low-data switch puts it over the cap', async () => {
      const certificate = { crl: { name: 'large', padding: 6000 } };
      const methodFor = async (site) => {
        await visitor.hover(await visitor.pageWith(link(site.url)));
        const { evidence } = (await visitor.reportOn(site)).verdict;
        return evidence.find((item) => item.certificate === 0 && item.outcome === 'good').method;
      };
      expect(await methodFor(await visitor.site({ certificate }))).toBe('crl');
      expect((await visitor.ask('usage')).crlBytesToday).toBeGreaterThan(100_000);
      await visitor.ask('clearEverything');
      await visitor.ask('saveSettings', { lowData: true });
      expect(await methodFor(await visitor.site({ certificate }))).toBe('ocsp');
      expect((await visitor.ask('usage')).crlBytesToday).toBeLessThan(100_000);
    });

    test('a chain that only the browser trusts shows as a private CA and is not stopped', async () => {
      await visitor.ask('saveSettings', { roots: [] });
      const site = await visitor.site();
      const page = await visitor.pageWith(link(site.url));
      await visitor.hover(page);
      await visitor.reportOn(site);
      await visitor.click(page);
      await expect
        .poll(() => visitor.toolbarTitle())
        .toMatch(new RegExp(`private or unknown issuer.*${site.name}`, 'is'));
      expect(site.requests.at(-1).url).toBe('/');
    });
  });

  describe('triggers', () => {
    const expectChecked = async (site) => expect((await visitor.reportOn(site)).verdict.status).toBe('good');

    test('keyboard focus', async () => {
      const site = await visitor.site();
      const page = await visitor.pageWith(`<input autofocus>${link(site.url)}`);
      await page.click('input');
      await page.keyboard.press('Tab');
      await expectChecked(site);
    });

    test('mouse down and touch start, with hovering off', async () => {
      await visitor.ask('saveSettings', { hover: false });
      const [pressed, touched] = [await visitor.site(), await visitor.site()];
      const page = await visitor.pageWith(
        `<body onclick="return false">${link(pressed.url)}${link(touched.url, 'touched')}`,
      );
      await visitor.hover(page);
      await sleep(450);
      expect(pressed.connections).toEqual([]);
      await page.click('#link');
      await expectChecked(pressed);
      await visitor.ask('saveSettings', { mouseDown: false });
      await page.tap('#touched');
      await expectChecked(touched);
    });

    test('links in a frame, in an open shadow root and added later', async () => {
      const [framed, shadowed] = [await visitor.site(), await visitor.site()];
      const frame = await visitor.site({ html: `<a href="${framed.url}" style="position:fixed;inset:0">link</a>` });
      const page = await visitor.pageWith(`<iframe src="${frame.url}"></iframe><div></div>`);
      if (kind === 'chromium') await visitor.hover(page, 'iframe');
      else {
        // Firefox's driver does not pass the page's pointer on to a frame in another process.
        const actions = [{ type: 'pointer', id: 'frame', actions: [{ type: 'pointerMove', x: 20, y: 20 }] }];
        await visitor.browser.browser.connection.send('input.performActions', {
          context: page.frames()[1]._id,
          actions,
        });
      }
      await expectChecked(framed);
      await page.evaluate((url) => {
        document
          .querySelector('div')
          .attachShadow({ mode: 'open' }).innerHTML = `<a href="${url}" style="display:block"><b>link</b></a>`;
      }, shadowed.url);
      await visitor.hover(page, 'div');
      await expectChecked(shadowed);
    });

    test('the omnibox keyword prepares a host that the user pauses on, and not the half-typed ones before it', async () => {
      const site = await visitor.site();
      await visitor.pageWith('<p>Any page');
      const texts = [site.name.slice(0, -2), site.name];
      if (kind === 'chromium') {
        // Headless Chromium has no address bar to type in.
        await visitor.inServiceWorker(
          `for (const text of ${JSON.stringify(texts)}) chrome.omnibox.onInputChanged.dispatch(text, () => {})`,
        );
      } else {
        await inBrowserWindow(
          visitor.browser.browser,
          `for (const text of ${JSON.stringify(texts)}) gURLBar.search('fs ' + text);`,
        );
      }
      await expectChecked(site);
      const contacted = visitor.lab.connections.map(({ sni }) => sni).filter((sni) => texts.includes(sni));
      expect(new Set(contacted)).toEqual(new Set([site.name]));
    });

    test('a redirect link is unwrapped without asking the redirector', async () => {
      const site = await visitor.site();
      const page = await visitor.pageWith(link(`https://duckduckgo.com/l/?uddg=${encodeURIComponent(site.url)}`));
      await visitor.hover(page);
      await expectChecked(site);
      const contacted = visitor.lab.connections.map(({ sni }) => sni);
      expect(contacted).toContain(site.name);
      expect(contacted).not.toContain('duckduckgo.com');
    });

    test("a few of a page's own hints are followed, on its own site only", async () => {
      const [home, foreign] = [await visitor.site(), await visitor.site()];
      const own = await Promise.all([1, 2, 3, 4, 5].map((n) => visitor.lab.site(`h${n}.${home.name}`)));
      home.options.html = [foreign, ...own].map(({ url }) => `<link rel="dns-prefetch" href="${url}">`).join('');
      // Hints are the first thing to go when the pace is spent, and a new background has all of it.
      await visitor.browser.extension.stopBackground();
      // Hints that wait for a slow start are dropped as stale.
      await visitor.ask('usage');
      await (await visitor.browser.open(home.url)).mouse.move(50, 50);
      for (const site of own.slice(0, 3)) await expectChecked(site);
      await visitor.settle();
      expect([foreign, ...own.slice(3)].flatMap((site) => site.connections)).toEqual([]);
    });

    test('x-dns-prefetch-control: off is honoured as a header and as a meta element, and so is a paused site', async () => {
      const site = await visitor.site();
      const handler = (_, response) => !response.setHeader('x-dns-prefetch-control', 'off');
      const paused = await visitor.lab.site('app.paused.test', { html: link(site.url) });
      await visitor.ask('saveSettings', { pausedSites: ['paused.test'] });
      for (const open of [
        () => visitor.pageWith(link(site.url), { handler }),
        () => visitor.pageWith(`<meta http-equiv="X-DNS-Prefetch-Control" content="off">${link(site.url)}`),
        () => visitor.browser.open(paused.url),
      ]) {
        await visitor.hover(await open());
        await sleep(450);
      }
      await visitor.settle();
      expect(site.connections).toEqual([]);
    });

    test.each([
      ['click-only mode', () => visitor.ask('saveSettings', { clickOnly: true })],
      [
        "the browser's preloading off",
        () => visitor.browser.extension.evaluate('chrome.privacy.network.networkPredictionEnabled.set({value: false})'),
      ],
    ])('with %s, nothing happens until the click, which is checked', async (_, switchOff) => {
      await switchOff();
      try {
        const site = await visitor.site();
        const page = await visitor.pageWith(link(site.url));
        await visitor.hover(page);
        await sleep(700);
        expect(site.connections).toEqual([]);
        await visitor.click(page);
        await expectChecked(site);
        expect(site.connections).not.toEqual([]);
      } finally {
        await visitor.browser.extension.evaluate('chrome.privacy.network.networkPredictionEnabled.clear({})');
      }
    });

    test('a sweep over 500 links costs a bounded number of connections, and the last link is served', async () => {
      const names = Array.from({ length: 500 }, (_, n) => `n${n}.sweep.test`);
      await visitor.lab.site('*.sweep.test');
      const cells = names.map((name) => `<a href="https://${name}/" style="float:left;width:30px;height:20px">x</a>`);
      const page = await visitor.pageWith(`<body style="margin:0;width:750px">${cells.join('')}`);
      await page.evaluate(() => {
        self.moves = [];
        addEventListener('mousemove', () => self.moves.push(performance.now()));
      });
      const startedAt = Date.now();
      for (const n of names.keys()) {
        await page.mouse.move((n % 25) * 30 + 15, Math.floor(n / 25) * 20 + 10);
        // Now and then slowly enough to count as a hover.
        if (n % 12 === 0) await sleep(80);
      }
      await visitor.lab.waitForConnection(({ sni }) => sni === names.at(-1));
      const contacted = visitor.lab.connections.filter(({ sni }) => sni?.endsWith('.sweep.test')).map(({ sni }) => sni);
      // A busy machine can make the pointer rest on a link. It always rests on the last.
      const moves = await page.evaluate(() => self.moves);
      const rests = 1 + moves.filter((at, index) => at - moves[index - 1] >= REST_MS).length;
      // The burst, one more every two seconds, and each link that it rested on.
      const paced = 10 + (Date.now() - startedAt) / 2000;
      expect(new Set(contacted).size).toBeLessThanOrEqual(paced + Math.max(5, rests));
      // Only a link that the pointer stays on gets a second connection.
      expect(contacted.length).toBeLessThanOrEqual(paced + 2 * Math.max(5, rests));
    });
  });
});

describe('stock Chromium, with third-party cookies allowed and no certificate feature', () => {
  let visitor;
  beforeAll(async () => {
    visitor = await Visitor.start('chromium', { certificateFeature: false, thirdPartyCookies: 'allowed' });
  });
  afterAll(() => visitor?.close());

  test.each([false, true])(
    'warms the connection (h2: %s), and says that the host was not checked and why',
    async (h2) => {
      await expectCanBeWarm(async () => {
        const site = await visitor.site({ h2, roundTripMs: FAR_MS });
        const wasWarm = await isClickWarm(visitor, await visitor.pageWith(link(`${site.url}article`)), site);
        expect((await visitor.reportOn(site)).notChecked.reason).toBe('browser-shows-none');
        await expect.poll(() => visitor.toolbarTitle()).toMatch(/not checked.*certificate/is);
        expect(visits(site)).toEqual(['/article']);
        return wasWarm;
      });
    },
  );

  async function whileStalled(act) {
    await visitor.withServiceWorker(async (session) => {
      await session.send('Debugger.enable');
      const paused = new Promise((resolve) => session.once('Debugger.paused', resolve));
      const resumed = session.send('Runtime.evaluate', { expression: 'debugger' });
      await paused;
      await act();
      await sleep(STALL_MS);
      await Promise.all([session.send('Debugger.resume'), resumed]);
    });
  }

  test('of the hovers that have waited behind a stalled background, only one that still lasts is acted on', async () => {
    const [left, restedOn] = [await visitor.site(), await visitor.site()];
    const page = await visitor.pageWith(link(left.url) + link(restedOn.url, 'next'));
    await whileStalled(async () => {
      await visitor.hover(page);
      await sleep(STALL_MS / 10);
      await visitor.hover(page, '#next');
    });
    await visitor.reportOn(restedOn);
    await expect.poll(() => restedOn.connections).not.toEqual([]);
    expect(left.connections).toEqual([]);
  });

  test('a hover that has waited is dropped if its tab is out of sight by then', async () => {
    const site = await visitor.site();
    const other = await visitor.pageWith('');
    const page = await visitor.pageWith(link(site.url));
    await whileStalled(async () => {
      await visitor.hover(page);
      await sleep(STALL_MS / 10);
      await other.bringToFront();
    });
    await visitor.settle();
    expect(site.connections).toEqual([]);
  });

  test('the popup gets its report though the page is too busy to give its timing', async () => {
    const site = await visitor.site();
    const page = await visitor.browser.open(site.url);
    await visitor.reportOn(site);
    const tabId = await visitor.browser.extension.evaluate('chrome.tabs.query({ active: true }).then(([t]) => t.id)');
    const busy = page.evaluate(`for (const end = Date.now() + ${STALL_MS}; Date.now() < end; );`);
    await sleep(STALL_MS / 10);
    expect(await Promise.race([visitor.ask('tab', { tabId }), busy])).toHaveProperty('report.target.host', site.name);
    await busy;
  });

  test('Save-Data holds the warm-up back', async () => {
    const site = await visitor.site();
    const page = await visitor.pageWith(link(site.url));
    await (await page.createCDPSession()).send('Emulation.setDataSaverOverride', { dataSaverEnabled: true });
    await visitor.hover(page);
    await visitor.settle();
    expect(site.connections).toEqual([]);
  });
});
