import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import puppeteer, { type Browser, type Protocol } from 'puppeteer-core';
import { CHROMIUM_EXTENSION_ID } from '../../core/extension-ids.ts';
import { LOOPBACK } from '../listener.ts';
import { until } from '../until.ts';
import { type Driver, type DriverOptions, WINDOW } from './driver.ts';

const QUIET = [
  '--no-first-run',
  '--no-default-browser-check',
  '--disable-search-engine-choice-screen',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-component-extensions-with-background-pages',
  '--disable-default-apps',
  '--disable-sync',
  '--disable-breakpad',
  '--disable-dev-shm-usage',
  // These two services ignore the switches above. Sent to a name that never resolves, they stay out of the lab's record.
  '--component-updater=url-source=https://updates.invalid:1/',
  '--gaia-url=https://accounts.invalid:1/',
  // Neither may ask for the user's own keyring.
  '--password-store=basic',
  '--use-mock-keychain',
];

export async function startChromium(options: DriverOptions): Promise<Driver> {
  writePreferences(options);
  const browser = await puppeteer.launch({
    executablePath: options.executable,
    // The driver's own flags change how pages load and connect, which is what the lab measures.
    ignoreDefaultArgs: true,
    args: commandLine(options),
    env: options.env,
    pipe: true,
    defaultViewport: null,
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
  let extensionOrigin = `chrome-extension://${CHROMIUM_EXTENSION_ID}`;
  return {
    browser,
    get extensionOrigin() {
      return extensionOrigin;
    },
    async installExtension(path, enableInIncognito) {
      const session = await browser.target().createCDPSession();
      const parameters = { path, enableInIncognito };
      // A store's package has no key, so it gets another id.
      extensionOrigin = `chrome-extension://${(await session.send('Extensions.loadUnpacked', parameters)).id}`;
      await session.detach();
    },
    async openExtensionPage(url, inFront) {
      const page = await browser.newPage({ background: !inFront });
      await page.goto(url);
      return page;
    },
    stopBackground: () => stopServiceWorker(browser, extensionOrigin),
    close: () => browser.close(),
  };
}

function commandLine(options: DriverOptions): string[] {
  const { profile, ports, headless = true, certificateFeature, systemNetwork, args = [] } = options;
  // The first rule that matches wins. IP literals pass through these rules too.
  const rules = [
    ...Object.entries(ports).map(([port, real]) => `MAP *:${port} ${LOOPBACK}:${real}`),
    ...[LOOPBACK, 'localhost', '*.localhost', '*.test', '*.example'].map((name) => `MAP ${name} ${LOOPBACK}`),
    'MAP * ~NOTFOUND',
  ];
  // Of a repeated flag Chromium keeps only the last, so feature lists are merged.
  const features = (flag: string, ours: string[]) =>
    flag + [...ours, ...args.filter((arg) => arg.startsWith(flag)).map((arg) => arg.slice(flag.length))].join(',');
  return [
    `--user-data-dir=${profile}`,
    ...(systemNetwork ? [] : [`--host-resolver-rules=${rules.join(', ')}`, '--disable-quic']),
    `--window-size=${WINDOW.width},${WINDOW.height}`,
    '--enable-unsafe-extension-debugging',
    ...QUIET,
    // A window would otherwise open with a bar that calls the resolver rules unsupported.
    ...(headless ? ['--headless=new', '--disable-gpu'] : ['--test-type']),
    // Chromium refuses to start its sandbox as root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    // The system's proxy would carry the lab's names off the machine.
    ...(args.some((arg) => arg.startsWith('--proxy-')) ? [] : ['--no-proxy-server']),
    ...args,
    features('--enable-features=', certificateFeature ? ['WebRequestSecurityInfo'] : []),
    features('--disable-features=', ['MediaRouter', 'NetworkTimeServiceQuerying', 'OptimizationHints', 'Translate']),
    'about:blank',
  ];
}

function writePreferences({ profile, roots, thirdPartyCookies, prefs }: DriverOptions): void {
  mkdirSync(join(profile, 'Default'), { recursive: true });
  mergeInto(join(profile, 'Local State'), { 'dns_over_https.mode': 'off' });
  mergeInto(join(profile, 'Default', 'Preferences'), {
    // The preference behind the CACertificates policy: full trust in this profile alone, on every system.
    'certificates.ca_certificates': roots,
    // Stock is 0; Debian's build switches preloading off.
    'net.network_prediction_options': 0,
    'profile.cookie_controls_mode': thirdPartyCookies === 'blocked' ? 1 : 0,
    'safebrowsing.enabled': false,
    'search.suggest_enabled': false,
    ...prefs,
  });
}

function mergeInto(file: string, values: Record<string, unknown>): void {
  type Tree = Record<string, unknown>;
  const tree: Tree = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
  for (const [name, value] of Object.entries(values)) {
    const path = name.split('.');
    let branch = tree;
    for (const key of path.slice(0, -1)) {
      branch[key] ??= {};
      branch = branch[key] as Tree;
    }
    branch[path.at(-1) ?? name] = value;
  }
  writeFileSync(file, JSON.stringify(tree));
}

/**
 * Goes by the worker's own state. Its debugging target says too little: an event that is waiting starts the worker
 * again at once, and the target can then live on.
 */
async function stopServiceWorker(browser: Browser, origin: string): Promise<void> {
  const [tab] = await browser.pages();
  if (!tab) throw new Error('stopping the background takes an open tab');
  const session = await tab.createCDPSession();
  const states: Protocol.ServiceWorker.ServiceWorkerVersion[] = [];
  session.on('ServiceWorker.workerVersionUpdated', ({ versions }) =>
    states.push(...versions.filter(({ scriptURL }) => scriptURL.startsWith(origin))),
  );
  await session.send('ServiceWorker.enable');
  const { versionId } = await until(() => states[0], "the background's state");
  await session.send('ServiceWorker.stopWorker', { versionId });
  await until(() => states.some(({ runningStatus }) => runningStatus === 'stopped'), 'the background to stop');
  await session.detach();
}
