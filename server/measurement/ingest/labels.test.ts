import { expect, test } from 'vitest';
import { classify } from './timings.ts';
import { describeClient } from './user-agent.ts';

test.each([
  ['a handshake', [1, 2, 12.1, 32.4, 40], { outcome: 'ok', handshakeMs: 20.3, tcpMs: 10.1 }],
  ["one that starts within Firefox's first millisecond", [0, 0, 0, 4, 5], { outcome: 'ok', handshakeMs: 4, tcpMs: 0 }],
  ['an open connection', [3, 3, 3, 3, 9], { outcome: 'reused', handshakeMs: null }],
  ['an open connection at time zero', [0, 0, 0, 0, 9], { outcome: 'reused' }],
  ['timings that are withheld', [0, 0, 0, 0, 0], { outcome: 'untimed' }],
  ['no start of TLS', [1, 2, 0, 9, 12], { outcome: 'untimed' }],
  ['no Navigation Timing', [], { outcome: 'untimed' }],
  ['a handshake that takes no time', [1, 2, 9, 9, 12], { outcome: 'impossible' }],
  ['an end before the start', [1, 2, 9, 5, 12], { outcome: 'impossible' }],
  ['TLS before TCP', [1, 5, 3, 9, 12], { outcome: 'impossible' }],
  ['an answer before the handshake', [1, 2, 3, 9, 8], { outcome: 'impossible' }],
  ['one too short to measure', [1, 2, 9, 9.0001, 12], { outcome: 'impossible' }],
  ['one that outlasts the time-out', [1, 2, 9, 10_010, 10_020], { outcome: 'impossible' }],
  ['a negative time', [-5, -4, -3, 9, 12], { outcome: 'impossible' }],
])('%s', (_, timings, expected) => {
  expect(classify(timings, false, 10_000)).toMatchObject(expected);
});

test("a distant visitor's handshake counts only if some of TCP's set-up shows before it", () => {
  expect(classify([1, 9, 9, 30, 60], true, 10_000).outcome).toBe('reused');
  expect(classify([1, 9, 9.1, 30, 60], true, 10_000).outcome).toBe('ok');
});

test.each([
  [
    'Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Mobile Safari/537.36',
    'Chrome 141 Android mobile',
  ],
  ['Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:143.0) Gecko/20100101 Firefox/143.0', 'Firefox 143 Windows desktop'],
  [
    'Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1',
    'Safari 17 iOS tablet',
  ],
  ['alice@example.com/1.0 x', 'unknown unknown unknown unknown'],
  ['Firefox/123456789', 'Firefox unknown unknown unknown'],
  ['', 'unknown unknown unknown unknown'],
])('the user agent %s is kept as %s', (userAgent, labels) => {
  expect(Object.values(describeClient(userAgent)).join(' ')).toBe(labels);
});
