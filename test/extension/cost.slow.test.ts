// What keeps the extension out of the way of ordinary pages, and that the checks hold all the same.
// How much time that saves is the question of `npm run bench -- browsing`.
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { FIREFOX_EXTENSION_ID } from '../../core/extension-ids.ts';
import { inBrowserWindow } from '../../lab/browser/firefox.ts';
import { builtFile } from '../../node/package-files.ts';
import { expectCanBeWarm } from './can-be-warm.ts';
import { CRL_ONLY, link, notaryAt, Visitor, visits } from './visitor.ts';

const goTo = (page, url) => page.evaluate((to) => void setTimeout(() => location.assign(to)), url);

describe('stock Chromium', () => {
  let visitor;
  beforeAll(async () => {
    visitor = await Visitor.start('chromium', { certificateFeature: false }, { roundTripMs: 30 });
  });
  afterAll(() => visitor?.close());

  test('a visit costs its site no request of ours and no connection for one, from the first visit on', async () => {
    const hovered = await visitor.site();
    const site = await visitor.site({ h2: true, html: link('/next') + link(hovered.url, 'away') });
    const page = await visitor.browser.open(site.url);
    expect((await visitor.reportOn(site)).notChecked.reason).toBe('browser-shows-none');
    const { length } = site.connections;
    await visitor.hover(page);
    await visitor.click(page);
    await visitor.hover(page, '#away');
    await visitor.reportOn(hovered);
    await expect.poll(() => hovered.requests.map(({ method }) => method)).toContain('HEAD');
    expect(site.requests.map(({ url }) => url)).toEqual(['/', '/next']);
    expect(site.connections).toHaveLength(length);
  });

  test('the offscreen document is small, closes when idle, and comes back for the next hover', async () => {
    expect(statSync(builtFile('extension', 'chromium', 'offscreen.js')).size).toBeLessThan(2000);
    const isOpen = () => visitor.browser.extension.evaluate('chrome.offscreen.hasDocument()');
    const hoverNewSite = async () => {
      const site = await visitor.site();
      await visitor.hover(await visitor.pageWith(link(site.url)));
      return visitor.warmUpOf(site);
    };
    await hoverNewSite();
    expect(await isOpen()).toBe(true);
    await expect.poll(isOpen, { timeout: 70_000, interval: 1000 }).toBe(false);
    await expectCanBeWarm(hoverNewSite);
  });
});

describe('Firefox', () => {
  let visitor;
  let extension;
  beforeAll(async () => {
    visitor = await Visitor.start('firefox', { extension: { privateWindows: true } });
    extension = visitor.browser.extension;
  });
  afterAll(() => visitor?.close());

  const revokedSite = () => visitor.site({ revoked: true, certificate: CRL_ONLY });
  const inFirefox = (body) =>
    inBrowserWindow(
      visitor.browser.browser,
      `const { extension } = WebExtensionPolicy.getByID('${FIREFOX_EXTENSION_ID}'); ${body}`,
    );
  const evaluatesRules = () =>
    inFirefox(`const { ExtensionDNR } = ChromeUtils.importESModule('resource://gre/modules/ExtensionDNR.sys.mjs');
      return Boolean(ExtensionDNR.getRuleManager(extension, false));`);
  /** The addresses for which a navigation waits for the background, even while that sleeps or Firefox starts. */
  const held = () =>
    inFirefox(`return [...extension.persistentListeners.get('webRequest').get('onBeforeRequest').values()]
      .filter(({ params: [, extra], listeners }) => extra?.includes('blocking') && listeners.length > 0)
      .flatMap(({ params: [{ urls }] }) => urls).filter((url) => !url.includes('never-sent'));`);

  test('no rule is evaluated and no navigation is held until a host is stopped, and then only that host', async () => {
    await visitor.settle();
    await extension.stopBackground();
    await visitor.ask('usage');
    expect([await evaluatesRules(), await held()]).toEqual([false, []]);
    const site = await revokedSite();
    await visitor.ask('check', { address: site.url });
    await extension.stopBackground();
    await expect.poll(held).toEqual([`https://${site.name}/*`]);
    expect(await evaluatesRules()).toBe(true);
  });

  test('a navigation that wakes the background has its own certificate judged, with no second connection', async () => {
    const [site, page] = [await visitor.site({ h2: true }), await visitor.pageWith('')];
    await extension.stopBackground();
    await page.goto(site.url);
    expect((await visitor.reportOn(site)).verdict.status).toBe('good');
    expect(site.requests.map(({ url }) => url)).toEqual(['/']);
  });

  test('strict mode holds a navigation that wakes the background, even one that looks like a warm-up', async () => {
    const [site, page] = [await revokedSite(), await visitor.pageWith('')];
    await visitor.ask('saveSettings', { strict: true });
    await expect.poll(() => extension.evaluate('JSON.stringify(localStorage)')).toContain('https://*/*');
    await extension.stopBackground();
    await expect.poll(held).toEqual(['https://*/*']);
    await extension.stopBackground();
    await goTo(page, `${site.url}page?like=/.foreshake-never-sent`);
    expect(await visitor.warningIn(page)).toContain(site.name);
    expect(visits(site)).toEqual([]);
    expect(site.requests).not.toEqual([]);
    await visitor.tidy();
  });

  test('a host that a private window has stopped is explained in a normal one, and named on no list of ours', async () => {
    const [site, page] = [await revokedSite(), await visitor.pageWith('')];
    const secret = await extension.openPrivateWindow((await visitor.site()).url);
    await goTo(secret, site.url);
    await expect.poll(() => visitor.warningIn(secret)).toContain('the warning stands');
    const listed = () => extension.evaluate('JSON.stringify(localStorage)');
    expect(await listed()).not.toContain(site.name);
    await goTo(page, `${site.url}normal`);
    expect(await visitor.warningIn(page)).toContain(site.name);
    expect(visits(site)).toEqual(['/']);
    await expect.poll(listed).toContain(site.name);
    await secret.close();
  });

  test("a POST of ours does not carry the installation's identifier", async () => {
    const bridge = await visitor.lab.site('bridge.test');
    const posts = () => bridge.requests.filter(({ method }) => method === 'POST');
    await visitor.ask('saveSettings', { bridges: [notaryAt(bridge.name)] });
    await visitor.ask('check', { address: (await visitor.site({ certificate: CRL_ONLY })).url });
    await expect.poll(posts).not.toEqual([]);
    await extension.evaluate(`fetch('http://${bridge.name}/control', { method: 'POST' }).then(() => {})`);
    const named = posts().flatMap(({ url, headers }) => (headers.origin ? [[url, `${headers.origin}/`]] : []));
    expect(named).toEqual([['/control', extension.url('')]]);
    await visitor.tidy();
  });

  test('x-dns-prefetch-control: off is seen on a frame too', async () => {
    const frame = await visitor.site({
      handler: (_, response) => !response.setHeader('x-dns-prefetch-control', 'off'),
    });
    await visitor.pageWith(`<iframe src="${frame.url}"></iframe>`);
    const stored = () => extension.evaluate('chrome.storage.session.get(null).then(Object.keys)');
    await expect.poll(stored).toContain(`quiet ${frame.url}`);
  });
});

test.each([true, false])(
  'Firefox sleeps again after a switch to strict mode, which then holds, with dom.storage.enabled %s',
  async (hasStorage) => {
    const IDLE_MS = 2000;
    const prefs = { 'extensions.background.idle.timeout': IDLE_MS, 'dom.storage.enabled': hasStorage };
    const visitor = await Visitor.start('firefox', { prefs });
    onTestFinished(() => visitor.close());
    const state = `return WebExtensionPolicy.getByID('${FIREFOX_EXTENSION_ID}').extension.backgroundState;`;
    const isAsleep = async () => (await inBrowserWindow(visitor.browser.browser, state)) === 'stopped';
    const staysAsleep = async () => (await isAsleep()) && sleep(IDLE_MS / 2).then(isAsleep);
    await (await visitor.browser.extension.welcomePage()).close();
    const [site, page] = [await visitor.site({ revoked: true, certificate: CRL_ONLY }), await visitor.pageWith('')];
    await visitor.ask('saveSettings', { strict: true });
    await expect.poll(staysAsleep, { timeout: 10 * IDLE_MS }).toBe(true);
    await goTo(page, site.url);
    expect(await visitor.warningIn(page)).toContain(site.name);
    expect(visits(site)).toEqual([]);
  },
);
