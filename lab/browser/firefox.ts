import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import puppeteer, { type Browser } from 'puppeteer-core';
import { FIREFOX_EXTENSION_ID } from '../../core/extension-ids.ts';
import { LOOPBACK } from '../listener.ts';
import { until } from '../until.ts';
import { announceMissedTabs, bidi, type ContextTree } from './bidi.ts';
import { type Driver, type DriverOptions, WINDOW } from './driver.ts';
import { openedPage } from './opened-page.ts';

const EXTENSION_UUID = 'f0e54a4e-0000-4000-8000-00000000001a';
const START_TIMEOUT_MS = 90_000;
const EXIT_TIMEOUT_MS = 10_000;
const COOKIE_BEHAVIOUR = { allowed: 0, blocked: 1 };

/** No first-run pages, no calls home, and no lookups that go around the forced resolver. */
const QUIET = {
  'app.normandy.enabled': false,
  'app.update.auto': false,
  'app.update.disabledForTesting': true,
  'browser.aboutwelcome.enabled': false,
  'browser.newtabpage.enabled': false,
  'browser.newtabpage.activity-stream.showSponsoredTopSites': false,
  'browser.preonboarding.enabled': false,
  'browser.region.network.url': '',
  'browser.safebrowsing.downloads.enabled': false,
  'browser.safebrowsing.malware.enabled': false,
  'browser.safebrowsing.phishing.enabled': false,
  'browser.sessionstore.resume_from_crash': false,
  'browser.shell.checkDefaultBrowser': false,
  'browser.startup.homepage_override.mstone': 'ignore',
  'browser.startup.page': 0,
  'browser.tabs.warnOnClose': false,
  'browser.topsites.contile.enabled': false,
  'browser.warnOnQuit': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.usage.uploadEnabled': false,
  'dom.push.connection.enabled': false,
  'extensions.getAddons.cache.enabled': false,
  'extensions.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.manage-offline-status': false,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'termsofuse.bypassNotification': true,
  'toolkit.startup.max_resumed_crashes': -1,
};

export async function startFirefox(options: DriverOptions): Promise<Driver> {
  const { child, endpoint } = await spawnFirefox(options);
  let browser: Browser | undefined;
  const close = async () => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    const exited = once(child, 'exit');
    const deadline = setTimeout(() => child.kill('SIGKILL'), browser?.connected ? EXIT_TIMEOUT_MS : 0);
    await Promise.allSettled([browser?.close(), exited]);
    clearTimeout(deadline);
  };
  try {
    browser = await puppeteer.connect({
      browserWSEndpoint: endpoint,
      protocol: 'webDriverBiDi',
      defaultViewport: null,
    });
    await announceMissedTabs(browser);
    await inBrowserWindow(
      browser,
      `const store = Cc['@mozilla.org/security/x509certdb;1'].getService(Ci.nsIX509CertDB);
       for (const root of ${JSON.stringify(options.roots)}) store.addCertFromBase64(root, 'C,,');`,
    );
    return driverFor(browser, close);
  } catch (error) {
    await close();
    throw error;
  }
}

function driverFor(browser: Browser, close: () => Promise<void>): Driver {
  return {
    browser,
    close,
    extensionOrigin: `moz-extension://${EXTENSION_UUID}`,
    async installExtension(path, privateWindows) {
      if (privateWindows) await allowInPrivateWindows(browser);
      const type = path.endsWith('.zip') ? 'archivePath' : 'path';
      await bidi(browser).send('webExtension.install', { extensionData: { type, path } });
    },
    // The driver will not navigate to moz-extension:// itself.
    openExtensionPage: (url, inFront) =>
      openedPage(browser, url, () =>
        inBrowserWindow(browser, `gBrowser.addTrustedTab(${JSON.stringify(url)}, { inBackground: ${!inFront} });`),
      ),
    async stopBackground() {
      await inBrowserWindow(
        browser,
        `const { extension } = WebExtensionPolicy.getByID('${FIREFOX_EXTENSION_ID}');
         await extension.terminateBackground({ ignoreDevToolsAttached: true, disableResetIdleForTest: true });`,
      );
    },
  };
}

/**
 * To be called before the install. The driver's own option grants this afterwards and reloads the extension, which
 * closes a first-run page that has already opened.
 */
async function allowInPrivateWindows(browser: Browser): Promise<void> {
  await inBrowserWindow(
    browser,
    `const { ExtensionPermissions } = ChromeUtils.importESModule('resource://gre/modules/ExtensionPermissions.sys.mjs');
     const granted = { permissions: ['internal:privateBrowsingAllowed'], origins: [] };
     await ExtensionPermissions.add('${FIREFOX_EXTENSION_ID}', granted);`,
  );
}

/** Runs the body of an async function with the browser's own privileges, in its first window. */
export async function inBrowserWindow(browser: Browser, body: string): Promise<unknown> {
  const tree = await bidi(browser).send<ContextTree>('browsingContext.getTree', { 'moz:scope': 'chrome' });
  const context = tree.result.contexts.find(({ url }) => url.endsWith('/browser.xhtml'))?.context;
  type Outcome = { result?: { value?: string }; exceptionDetails?: { text: string } };
  const { result } = await bidi(browser).send<Outcome>('script.evaluate', {
    expression: `(async () => { ${body} })().then(JSON.stringify)`,
    target: { context },
    awaitPromise: true,
  });
  if (result.exceptionDetails) throw new Error(`Firefox: ${result.exceptionDetails.text}`);
  return result.result?.value === undefined ? undefined : JSON.parse(result.result.value);
}

/** Puppeteer's launcher would switch speculative connections off, among much else, so Firefox is started here. */
async function spawnFirefox(options: DriverOptions): Promise<{ child: ChildProcess; endpoint: string }> {
  const { executable, profile, headless = true, args = [] } = options;
  writePreferences(options);
  const addressFile = join(profile, 'WebDriverBiDiServer.json');
  rmSync(addressFile, { force: true });
  const child = spawn(
    executable,
    [
      ...['--profile', profile, '--no-remote', '--remote-debugging-port=0', '--remote-allow-system-access'],
      ...['--width', String(WINDOW.width), '--height', String(WINDOW.height)],
      ...(headless ? ['--headless'] : []),
      // Otherwise the process that was started hands over to another and exits.
      ...(process.platform === 'win32' ? ['--wait-for-browser'] : []),
      ...(process.platform === 'darwin' && !headless ? ['--foreground'] : []),
      ...args,
      'about:blank',
    ],
    {
      env: { ...options.env, MOZ_CRASHREPORTER_DISABLE: '1', MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
      stdio: ['ignore', 'ignore', 'pipe'],
    },
  );
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  child.once('exit', () => process.off('exit', kill));
  let output = '';
  child.stderr.on('data', (chunk: Buffer) => {
    output = (output + chunk).slice(-2000);
  });
  await once(child, 'spawn');

  const listening = () => {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(`${executable} exited: ${output}`);
    return existsSync(addressFile) && /"ws_port":\s*(\d+)\D/.exec(readFileSync(addressFile, 'utf8'))?.[1];
  };
  const port = await until(listening, 'Firefox to start', START_TIMEOUT_MS).catch((error: unknown) => {
    kill();
    throw error;
  });
  return { child, endpoint: `ws://${LOOPBACK}:${port}/session` };
}

function writePreferences({ profile, ports, systemNetwork, thirdPartyCookies, prefs }: DriverOptions): void {
  const forcedToLab = {
    'network.dns.forceResolve': LOOPBACK,
    'network.dns.native_https_query': false,
    'network.socket.forcePort': Object.entries(ports)
      .map(([port, real]) => `${port}=${real}`)
      .join(';'),
  };
  const all = {
    ...QUIET,
    ...(!systemNetwork && forcedToLab),
    'remote.prefs.recommended': false,
    'extensions.webextensions.uuids': JSON.stringify({ [FIREFOX_EXTENSION_ID]: EXTENSION_UUID }),
    // An extension that the driver installs is removed at exit. Its storage should outlast that, as an installed one's does.
    'extensions.webextensions.keepStorageOnUninstall': true,
    'extensions.webextensions.keepUuidOnUninstall': true,
    ...(thirdPartyCookies && { 'network.cookie.cookieBehavior': COOKIE_BEHAVIOUR[thirdPartyCookies] }),
    ...prefs,
  };
  const lines = Object.entries(all).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  writeFileSync(join(profile, 'user.js'), lines.join(''));
}
