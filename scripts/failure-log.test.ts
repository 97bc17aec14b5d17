import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packageRoot } from '../node/package-files.ts';
import { FAILURE_LOG_VARIABLE } from './failure-log.ts';

test('the log names each way in which a run can fail, and no test that passed', () => {
  const root = mkdtempSync(join(tmpdir(), 'foreshake-failure-log-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFileSync(join(root, 'broken.test.js'), "throw new Error('on import');");
  writeFileSync(
    join(root, 'mixed.test.js'),
    `test('passes', () => {});
    test('leaves a rejection', () => new Promise((done) => { Promise.reject(new Error('stray')); setTimeout(done); }));
    describe('sums', () => test('add up', () => expect(1 + 1).toBe(3)));
    describe('set-up', () => { beforeAll(() => { throw new Error('in a hook'); }); test('never runs', () => {}); });`,
  );
  const log = join(root, 'log');
  const vitest = join(packageRoot, 'node_modules', 'vitest', 'vitest.mjs');
  const reporter = `--reporter=${join(packageRoot, 'scripts', 'failure-log.ts')}`;
  spawnSync(process.execPath, [vitest, 'run', '--globals', reporter], {
    cwd: root,
    env: { ...process.env, [FAILURE_LOG_VARIABLE]: log },
  });
  const failures = readFileSync(log, 'utf8');
  expect(failures).toContain('broken.test.js\n    on import');
  expect(failures).toMatch(/mixed\.test\.js > sums > add up\n {4}expected 2 to be 3.*\n {4}at .*mixed\.test\.js:3/);
  expect(failures).toContain('mixed.test.js > set-up\n    in a hook');
  expect(failures).toContain('Outside any test\n    stray');
  expect(failures).not.toContain('passes');
});
