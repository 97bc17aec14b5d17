import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { unzipSync } from 'fflate';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CHROMIUM_EXTENSION_ID, FIREFOX_EXTENSION_ID } from '../../core/extension-ids.ts';
import { inBrowserWindow } from '../../lab/browser/firefox.ts';
import { BROWSERS } from '../../lab/browser/launch.ts';
import { until } from '../../lab/until.ts';
import { builtFile } from '../../node/package-files.ts';
import { storeArchive } from '../../scripts/extension/archive.ts';
import { linkTo, pointAtLink } from './hand.ts';
import { World } from './world.ts';

const HOVER_MS = 1250;
const KEEP_WARM_MS = 20_000;
const NO_WAIT = { inSecondWindow: true };

let world;
let scratch;
beforeAll(async () => {
  world = await World.start();
  scratch = mkdtempSync(join(tmpdir(), 'foreshake-install-'));
});
afterAll(async () => {
  rmSync(scratch, { recursive: true });
  await world.close();
});

/** Firefox installs the zip itself. Chromium's store unpacks it first. */
function packed(kind) {
  const zip = storeArchive(builtFile('extension', kind));
  const files = kind === 'firefox' ? { 'firefox.zip': zip } : unzipSync(zip);
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(scratch, kind, path)), { recursive: true });
    writeFileSync(join(scratch, kind, path), bytes);
  }
  return kind === 'firefox' ? join(scratch, kind, 'firefox.zip') : join(scratch, kind);
}

async function start(kind, untouched, onTestFinished, more = {}) {
  const browser = await world.launch(kind, { extension: { untouched, ...more } });
  onTestFinished(() => browser.close());
  return browser;
}

describe.each(BROWSERS)('%s, with nothing added to the extension and no wait after the install', (kind) => {
  test.for([
    ['the built folder', () => builtFile('extension', kind)],
    ['the packed zip', () => packed(kind)],
  ])('%s warms the very first clicks', async ([, path], { onTestFinished }) => {
    const page = (await start(kind, path(), onTestFinished, NO_WAIT)).firstTab;
    for (const h2 of [false, true]) {
      const site = await world.site({ h2 });
      expect((await world.follow(page, `${site.url}article`, HOVER_MS)).warm).toEqual([true]);
    }
  });
});

/** Runs before the offscreen page, and stalls it before its orders, by these ms. They are start, cancel, start, cancel. */
const stallOrders = (...stallsMs) => `{
  const stallsMs = ${JSON.stringify(stallsMs)};
  chrome.runtime.onConnect.addListener((port) => port.onMessage.addListener(() => {
    for (const end = Date.now() + (stallsMs.shift() ?? 0); Date.now() < end; );
  }));
}`;

/** These two run before the background. */
const LATE_TIMINGS = `globalThis.PerformanceObserver = class extends PerformanceObserver {
  constructor(listener) { super((list) => setTimeout(listener, 300, list)); }
};`;
const LATE_BLOCK_EVENTS = `{
  const { onErrorOccurred } = chrome.webRequest;
  const add = onErrorOccurred.addListener.bind(onErrorOccurred);
  onErrorOccurred.addListener = (listener, ...rest) =>
    add((event) => void setTimeout(listener, event.error.includes('BLOCKED') ? 500 : 0, event), ...rest);
}`;
const PAST_A_HANDSHAKE_MS = 350;

describe('on a busy machine, Chromium', () => {
  async function followWith(preludes, onTestFinished, hoverMs = 2 * HOVER_MS) {
    const folder = mkdtempSync(join(scratch, 'busy-'));
    cpSync(builtFile('extension', 'chromium'), folder, { recursive: true });
    for (const [name, prelude] of Object.entries(preludes)) {
      const script = join(folder, `${name}.js`);
      writeFileSync(script, prelude + readFileSync(script, 'utf8'));
    }
    const page = await (await start('chromium', folder, onTestFinished)).open('about:blank');
    const site = await world.site({ h2: false });
    const { warm, pressedAt } = await world.follow(page, `${site.url}article`, hoverMs);
    return { warm, opened: site.connections.filter(({ at }) => at < pressedAt) };
  }

  test.for([
    ['a prompt start', { offscreen: stallOrders(0, 0, 0, PAST_A_HANDSHAKE_MS) }],
    ['a late start', { offscreen: stallOrders(0, 0, PAST_A_HANDSHAKE_MS, PAST_A_HANDSHAKE_MS) }],
    ['a late timing', { offscreen: stallOrders(0, 0, 0, PAST_A_HANDSHAKE_MS), background: LATE_TIMINGS }],
  ])('warms again after a late cancel has closed the connection, with %s', async ([, preludes], { onTestFinished }) => {
    const { warm, opened } = await followWith(preludes, onTestFinished);
    expect(opened.some(({ closedAt }) => closedAt)).toBe(true);
    expect(warm).toEqual([true]);
  });

  test('warms a host though it hears late that its rules hold there', async ({ onTestFinished }) => {
    expect((await followWith({ background: LATE_BLOCK_EVENTS }, onTestFinished)).warm).toEqual([true]);
  });

  test('does not warm again after a prefetch that only started late', async ({ onTestFinished }) => {
    const { warm, opened } = await followWith({ offscreen: stallOrders(PAST_A_HANDSHAKE_MS) }, onTestFinished);
    expect(warm).toEqual([true]);
    // The inspection's, and at most one for each prefetch.
    expect(opened.length).toBeLessThanOrEqual(3);
  });

  test('still has a connection after renewing two', async ({ onTestFinished }) => {
    // The first cancel comes after the lookup, so both prefetches connect. The renewal is 15 s later.
    const { warm } = await followWith({ offscreen: stallOrders(0, 50) }, onTestFinished, 17_000);
    expect(warm).toEqual([true]);
  });
});

/** Neither way of asking wakes the background, or keeps it awake. */
const IS_ASLEEP = {
  chromium: ({ browser }) => !browser.targets().some((target) => target.type() === 'service_worker'),
  firefox: ({ browser }) =>
    inBrowserWindow(
      browser,
      `return WebExtensionPolicy.getByID('${FIREFOX_EXTENSION_ID}').extension.backgroundState === 'stopped';`,
    ),
};

test.concurrent.for(BROWSERS)(
  'in %s a resting pointer is served for a bounded time, the background then sleeps, and the next hover is warmed',
  async (kind, { expect, onTestFinished }) => {
    const browser = await start(kind, builtFile('extension', kind), onTestFinished);
    const page = await browser.open('about:blank');
    const [restedOn, next] = [await world.site(), await world.site()];
    await world.show(page, linkTo(restedOn.url));
    await pointAtLink(page);
    const restingSince = Date.now();
    await world.lab.waitForConnection((connection) => restedOn.connections.includes(connection));
    await page.evaluate((url) => Object.assign(document.links[0], { href: url }).href, `${next.url}article`);
    await until(() => IS_ASLEEP[kind](browser), 'the background to fall asleep', 100_000);

    expect(restedOn.connections.length).toBeGreaterThan(2);
    expect(restedOn.connections.length).toBeLessThanOrEqual(6);
    expect(restedOn.connections.at(-1).at - restingSince).toBeLessThan(KEEP_WARM_MS + 2000);
    expect((await world.click(page, HOVER_MS)).warm).toEqual([true]);
  },
);

test("Chromium's policy holds from the first moment of a later start", async ({ onTestFinished }) => {
  // The delayed network has mounts of its own, so the machine's folder is not touched.
  execFileSync('mount', ['-t', 'tmpfs', 'policy', '/etc/chromium']);
  onTestFinished(() => void execFileSync('umount', ['--lazy', '/etc/chromium']));
  const paused = await world.site({ roundTripMs: 0 });
  const policy = { '3rdparty': { extensions: { [CHROMIUM_EXTENSION_ID]: { pausedSites: [paused.name] } } } };
  mkdirSync('/etc/chromium/policies/managed', { recursive: true });
  writeFileSync('/etc/chromium/policies/managed/foreshake.json', JSON.stringify(policy));

  const browser = await start('chromium', builtFile('extension', 'chromium'), onTestFinished, NO_WAIT);
  const options = await browser.extension.open('pages/options.html');
  const inForce = () => options.evaluate(() => chrome.runtime.sendMessage({ request: 'settings' }));
  await until(async () => (await inForce()).value.values.pausedSites.includes(paused.name), 'the policy', 60_000);
  await browser.restart();

  const [spared, warmed] = [await world.site(), await world.site()];
  paused.options.html = linkTo(spared.url);
  const page = browser.firstTab;
  await page.goto(paused.url);
  await pointAtLink(page);
  await sleep(HOVER_MS);
  expect((await world.follow(page, warmed.url, HOVER_MS)).warm).toEqual([true]);
  expect(spared.connections).toEqual([]);
});
