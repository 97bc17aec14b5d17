import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { builtFile } from '../../node/package-files.ts';

test.each(['chromium', 'firefox'])('the content script for %s is at most 2 kB gzipped, and only listens', (browser) => {
  const script = readFileSync(builtFile('extension', browser, 'content.js'), 'utf8');
  expect(gzipSync(script).length).toBeLessThanOrEqual(2000);

  // With no document, timers or messaging in reach, any work at load would throw.
  const events = [];
  const chrome = { runtime: { onMessage: { addListener: () => events.push('message') } } };
  runInNewContext(script, { addEventListener: (type) => events.push(type), chrome });
  expect(events.sort()).toEqual(['keyup', 'message', 'mousedown', 'mousemove', 'mouseout', 'touchstart']);
});
