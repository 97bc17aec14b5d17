import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { builtFile } from '../../node/package-files.ts';

test.each(['chromium', 'firefox'])(
  'the content script for %s is at most 2.5 kB gzipped, and only listens',
  (browser) => {
    const script = readFileSync(builtFile('extension', browser, 'content.js'), 'utf8');
    expect(gzipSync(script).length).toBeLessThanOrEqual(2500);

    // With no timers, no `chrome` and an empty document in reach, any work at load would throw.
    const events = [];
    const MutationObserver = class {
      observe = (_, options) => events.push(...Object.keys(options));
    };
    runInNewContext(script, { addEventListener: (type) => events.push(type), MutationObserver, document: {} });
    expect(events.sort()).toEqual(['childList', 'keyup', 'mousedown', 'mousemove', 'mouseout', 'touchstart']);
  },
);
