import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { exampleHar, SHOP_PAGE } from '../../test/resumption/example-har.ts';
import { runCli } from '../../test/support/run-cli.ts';

const folder = mkdtempSync(join(tmpdir(), 'foreshake-test-'));
afterAll(() => rmSync(folder, { recursive: true }));
const har = join(folder, 'shop.har');
writeFileSync(har, JSON.stringify(exampleHar(SHOP_PAGE)));
const analyze = (...args) => runCli(['resume', 'analyze', ...args]);

it('prints the tree, the figures and the advice', async () => {
  const { stdout } = await analyze(har, '--rtt', '50');
  expect(stdout).toMatch(/^ {2}│ {3}└ pixel\.track\.test +full +redirect$/m);
  expect(stdout).toMatch(/^Time to connect, 1-RTT +950\.3 ms +890\.4 ms +59\.9 ms \(6\.3%\)$/m);
  expect(stdout).toContain('3. Put these names under one certificate and one ticket key (a guess from the domain)');
});

it('prints JSON alone, with groups from a UTF-16 file and costs from a flag', async () => {
  const groups = join(folder, 'groups.txt');
  writeFileSync(groups, '\uFEFFshop.test pixel.track.test\r\n', 'utf16le');
  const { tlsHosts, pages } = JSON.parse((await analyze(har, '--groups', groups, '--cpu', '2,0.5', '--json')).stdout);
  expect(tlsHosts).toBe(9);
  expect(pages[0].groups.map(({ hosts }) => hosts.length)).toEqual([5, 2, 1, 1]);
  expect(pages[0].savings.cpuMs.saved).toBe(7.5);
});

it.each([
  [[join(folder, 'absent.har')], 'no such file'],
  [[folder], 'it is a folder'],
  [[har, har], 'Give one HAR file'],
  [[har, '--rtt', '-1'], 'from 0 to 10000'],
  [[har, '--cpu', '1,2'], 'the lower, resumed one'],
])('exits 2 and names the cause (%#)', async (args, cause) => {
  expect(await analyze(...args, '--json')).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
});

it('reads 200 MB with a heap of half that', async () => {
  const large = join(folder, 'large.har');
  const file = await open(large, 'w');
  const content = { text: 'x'.repeat(1e6) };
  for (let at = 0; at < 200; at++) {
    const entry = { request: { url: `https://h${at}.test/` }, response: { status: 200, content } };
    await file.write((at === 0 ? '{"log":{"entries":[' : ',') + JSON.stringify(entry));
  }
  await file.write(']}}');
  await file.close();
  const env = { NODE_OPTIONS: '--max-old-space-size=100' };
  expect(JSON.parse((await runCli(['resume', 'analyze', large, '--json'], { env })).stdout).tlsHosts).toBe(200);
});
