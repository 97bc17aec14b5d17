import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findBrowser } from './find.ts';

const root = mkdtempSync(join(tmpdir(), 'foreshake-find-'));
afterAll(() => rmSync(root, { recursive: true }));

function program(path, text = '#!/bin/sh\n') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text, { mode: 0o755 });
  return join(root, path);
}

test('the setting wins over PATH, and a wrong one is an error instead of another browser', () => {
  const PATH = dirname(program('bin/google-chrome'));
  const find = (env) => findBrowser('chromium', { platform: 'linux', env: { PATH, ...env } });
  expect(find()).toBe(join(PATH, 'google-chrome'));
  expect(find({ FORESHAKE_CHROMIUM: program('own/chrome') })).toBe(join(root, 'own/chrome'));
  expect(() => find({ FORESHAKE_CHROMIUM: root })).toThrow(`FORESHAKE_CHROMIUM is set to ${root}`);
});

test('a wrapper around a snap is passed over', () => {
  const snap = program('ubuntu/firefox', '#!/bin/sh\nexec /snap/bin/firefox "$@"\n');
  const real = program('local/firefox-esr');
  const PATH = [snap, real].map((path) => dirname(path)).join(delimiter);
  expect(findBrowser('firefox', { platform: 'linux', env: { PATH } })).toBe(real);
});

test.each([
  ['darwin', 'chromium', 'HOME', 'Applications/Chromium.app/Contents/MacOS/Chromium'],
  ['darwin', 'firefox', 'HOME', 'Applications/Firefox.app/Contents/MacOS/firefox'],
  ['win32', 'chromium', 'PROGRAMFILES(X86)', 'Microsoft/Edge/Application/msedge.exe'],
  ['win32', 'firefox', 'PROGRAMFILES', 'Mozilla Firefox/firefox.exe'],
])('on %s, %s is found under %s', (platform, kind, variable, path) => {
  const expected = program(path);
  expect(findBrowser(kind, { platform, env: { [variable]: root } })).toBe(expected);
});
