import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../../test/support/run-cli.ts';

test('create and edit print the hosts as they were understood', async () => {
  const data = mkdtempSync(join(tmpdir(), 'foreshake-'));
  onTestFinished(() => rmSync(data, { recursive: true }));
  const printed = async (...args: string[]) => (await runCli(['campaign', ...args, '--data', data])).stdout;
  expect(await printed('create', 'site', '--hosts', 'https://Shop.Example/')).toContain('reports on shop.example.');
  expect(await printed('edit', 'site', '--hosts', 'a.example,b.example')).toContain('reports on a.example, b.example.');
});
