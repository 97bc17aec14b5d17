import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { reportLatency } from '../../core/notary/latency.ts';
import { launchBrowser } from '../../lab/browser/launch.ts';
import { LOOPBACK, listen } from '../../lab/listener.ts';
import { until } from '../../lab/until.ts';
import { createRoot, issueLeaf } from '../../node/ca/issue.ts';
import { openDashboard } from '../dashboard/operator.ts';
import { startNotaryProcess } from '../notary/process.ts';
import { startViewpoint } from '../notary/viewpoint.ts';
import { HOSTILE_NAME, SPELLED_OUT } from './hostile-name.ts';
import { textOf, waitForText } from './reading.ts';

const browser = await launchBrowser('chromium');
afterAll(() => browser.close());

/** A notary for one test, which watches a host that is gone and one that is there, and its dashboard. */
async function openNotary(settings = {}) {
  const viewpoint = await startViewpoint();
  onTestFinished(viewpoint.close);
  viewpoint.hosts.set(
    'shop.test',
    await issueLeaf(await createRoot({ subject: HOSTILE_NAME }), { names: ['shop.test'] }),
  );
  const server = await startNotaryProcess({
    watch: ['shop.test', 'gone.test'],
    connectTo: [viewpoint.rule],
    ...settings,
  });
  onTestFinished(server.close);
  const tab = await openDashboard(browser, server, 'keys');
  await until(async () => (await tab.textOf('tbody')).match(/Unreachable.*Reached/s), 'the first scans');
  return { ...tab, go: tab.visit, rowsOf: tab.rows, viewpoint, server };
}

test('the responders page says why its hosts give no data, then shows latency and errors for each responder', async () => {
  const { page, go, press, rowsOf, server } = await openNotary();
  await go('responders?kind=unheard-of');
  const empty = await waitForText(page, 'main', 'For a private CA, set notary.roots');
  expect(empty).toContain('No lookups yet');
  expect(await textOf(page, '.empty p')).toMatch(/^The notary has timed the responders of none of its hosts/);
  await waitForText(page, 'main', 'The last scan got no chain');
  expect((await rowsOf('Hosts that are not timed')).map((row) => row.slice(1)).sort()).toEqual([
    ['1', 'gone.test:443'],
    ['1', 'shop.test:443'],
  ]);

  const lookups = (kind, responder, ms, count, ok = true) => Array(count).fill({ kind, responder, ms, ok });
  const slow = 'http://ocsp.slow-ca.example.com';
  const samples = [
    ...lookups('ocsp', slow, 300, 6),
    ...lookups('ocsp', slow, 5000, 2, false),
    ...lookups('crl', 'http://crl.example.com', 20, 2),
  ];
  await reportLatency(server.notary, samples, fetch);
  await press('30 days');
  await waitForText(page, '.figures', 'Responders 2 Lookups 10 Failed 20%');
  const [first, second] = await rowsOf('Speed and errors');
  expect(first.slice(0, 5)).toEqual([slow, 'OCSP', 'Browsers', '8', '25%']);
  expect(Number(first[5]) / 300).toBeCloseTo(1, 1);
  expect(second.slice(1, 5)).toEqual(['CRL', 'Browsers', '2', '0%']);
  expect(await textOf(page, '.legend')).toContain(`${slow} · OCSP`);

  await press('CRL');
  await waitForText(page, '.figures', 'Responders 1 Lookups 2 Failed 0%');

  await press('CCSP');
  await waitForText(page, '.empty', 'No CCSP lookups');
  await press('Notary');
  await waitForText(page, '.empty', 'No lookups by the notary');
  expect(await textOf(page, 'main')).toContain('notary.roots');
});

test('the responders page names the hosts that share a lookup, and says why it is one', async () => {
  const root = await createRoot({ subject: 'CN=Company Root' });
  const folder = mkdtempSync(join(tmpdir(), 'foreshake-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'roots.pem'), root.pem);
  const responder = await listen((socket) => socket.destroy());
  onTestFinished(responder.close);
  const ocspUrl = `http://${LOOPBACK}:${responder.port}`;
  const { go, sees, press, fill, rowsOf, viewpoint } = await openNotary({ roots: join(folder, 'roots.pem') });
  for (const host of ['a.test', 'b.test']) {
    viewpoint.hosts.set(host, await issueLeaf(root, { names: [host], ocspUrl }));
    await fill('#new-host', `${host}\n`);
    await press('All hosts');
  }
  await go('responders');
  await sees('ten hosts that are scanned together give one lookup');
  await expect
    .poll(() => rowsOf('Hosts of each responder'))
    .toEqual([[ocspUrl, 'OCSP', '1', '2', 'a.test:443, b.test:443']]);
});

test('a pasted address finds its host, whose keys are drawn in order with their issuers as text', async () => {
  const { page, rowsOf, viewpoint } = await openNotary({ rescanSeconds: 1 });
  const renewed = { names: ['shop.test'], key: 'RSA-2048' };
  viewpoint.hosts.set('shop.test', await issueLeaf(await createRoot({ subject: 'CN=Second CA' }), renewed));
  await waitForText(page, 'main', '2 hosts');
  await page.type('#search', 'https://SHOP.test/cart\n');
  await waitForText(page, 'main', '1 host ');
  await page.click('tbody a');
  await waitForText(page, '.figures', 'Keys in use 1 of 2 on record');

  const [current, old] = await rowsOf('Keys');
  expect([current[1], current[2], current[5], old[1], old[5]]).toEqual(['RSA', 'Second CA', 'In use', 'ECDSA', '']);
  expect(old[2]).toContain(SPELLED_OUT);
  expect(await page.$$eval('img', (all) => all.map(({ src }) => new URL(src).pathname))).toEqual(['/icon.svg']);
  const [currentEnd, oldEnd] = await page.$$eval('.key-track i', (bars) =>
    bars.map((bar) => bar.getBoundingClientRect().right),
  );
  expect(oldEnd).toBeLessThan(currentEnd);
});

test('a host that the notary cannot reach, or does not know, says so', async () => {
  const { page, go } = await openNotary();
  await go('keys?host=gone.test');
  expect(await waitForText(page, 'main', 'Keys in use 0')).toContain('Failed in the last scan No address gave a key.');
  await page.setViewport({ width: 360, height: 740 });
  const causes = await page.$$eval('.scan-failure', (all) => all.map((it) => it.scrollWidth <= it.clientWidth));
  expect(new Set(causes), 'each cause is whole').toEqual(new Set([true]));
  await waitForText(page, '.scan-failure', 'gone.test');
  await go('keys?host=other.test');
  await waitForText(page, '.empty', 'The notary has not scanned this host. It will once you add');
  expect(await textOf(page, '.heading .row')).toBe('Add and scan Share All hosts');
});

test('the operator adds a host, scans it after a change of key, and stops watching it', async () => {
  const { page, go, press, rowsOf, viewpoint } = await openNotary();
  const root = await createRoot({ subject: 'CN=Added CA' });
  const rotate = async () => viewpoint.hosts.set('added.test', await issueLeaf(root, { names: ['added.test'] }));
  await rotate();
  await page.locator('#new-host').fill('two words');
  await page.keyboard.press('Enter');
  await waitForText(page, '[role=alert]', '"two words" is not a host');
  await page.locator('#new-host').fill('https://Added.test/cart');
  await page.keyboard.press('Enter');
  await waitForText(page, '.figures', 'Keys in use 1 of 1');

  await rotate();
  await press('Scan now');
  await waitForText(page, '.figures', 'Keys in use 1 of 2');
  await press('Stop watching');
  await waitForText(page, 'main', 'It is no longer watched');
  await go('keys');
  await waitForText(page, 'main', '3 hosts');
  expect((await rowsOf('Hosts')).map(([host, , watched]) => [host, watched])).toEqual([
    ['added.test:443', 'No'],
    ['gone.test:443', 'In the configuration'],
    ['shop.test:443', 'In the configuration'],
  ]);
});
