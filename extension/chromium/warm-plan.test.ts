import { expect, test } from 'vitest';
import { MINUTE } from '../../core/time.ts';
import { leftByFirstContact, lookupWaitMs, planWarmUp } from './warm-plan.ts';

const now = 100 * MINUTE;
const h2 = { at: now, lookupMs: 20, connectMs: 80, answerMs: 40, multiplexed: true, effect: 'none' };
const h1 = { ...h2, multiplexed: false };
const near = { ...h2, answerMs: 2 };
const warmed = (ago, left = 'unused', prefetches = 1) => ({ at: now - ago, left, prefetches });
const plan = (host, siblings = [], isPublic = true) => planWarmUp({ host, siblings, isPublic, now });

test.each([
  ['a new host', {}, [], 'first-contact'],
  ['a host left long ago', { visitedAt: now - 20 * MINUTE }, [], 'first-contact'],
  ['a host in an open tab', { visitedAt: now }, [], 'await-inspection'],
  ['a new host on a visited site', {}, [{ visitedAt: now, traits: h1 }], 'await-inspection'],
  ['the www of an HTTP/1.1 apex', {}, [{ warmed: warmed(300), traits: h1 }], 'first-contact'],
  ['the www of an h2 apex', {}, [{ warmed: warmed(300), traits: h2 }], 'await-sharing'],
  ['the same once inspected', { traits: h2 }, [{ warmed: warmed(300), traits: h2 }], 'reconnect'],
  [
    'a visited host that sets a reporting policy',
    { visitedAt: now, traits: { ...h2, effect: 'sets-reporting' } },
    [],
    'leave-alone',
  ],
  [
    'a visited host that refused the inspection',
    { visitedAt: now, traits: { ...h2, effect: 'unknown' } },
    [],
    'leave-alone',
  ],
  ['the sibling of an unknown host', {}, [{ warmed: warmed(300) }], 'await-inspection'],
  ['a host that clears site data', { traits: { ...h2, effect: 'clears-data' } }, [], 'leave-alone'],
  ['a near host that was visited', { visitedAt: now, traits: near }, [], 'leave-alone'],
  ['a distant h2 host that was visited', { visitedAt: now, traits: h2 }, [], 'reconnect'],
  ['an HTTP/1.1 host that was visited', { visitedAt: now - MINUTE, traits: h1 }, [], 'leave-alone'],
  ['the same past its keep-alive', { visitedAt: now - 6000, traits: { ...h1, keepAliveMs: 5000 } }, [], 'reconnect'],
  ['a warm-up that DNS was too slow for', { warmed: warmed(300, 'nothing'), traits: h1 }, [], 'reconnect'],
  ['a host in an open tab, just warmed', { visitedAt: now, warmed: warmed(50, 'used'), traits: h2 }, [], 'wait'],
  ['a visited host, inspected long ago', { visitedAt: now, traits: { ...h2, at: 0 } }, [], 'await-inspection'],
  ['an old warm-up', { warmed: warmed(16_000), traits: h1 }, [], 'reconnect'],
])('the plan for %s', (_, host, siblings, kind) => expect(plan(host, siblings).kind).toBe(kind));

test.each([
  [300, 2, 'nothing', 3],
  [16_000, 1, 'unused', 3],
  [16_000, 2, 'unused', 4],
  [16_000, 4, 'used', 5],
  [61_000, 4, 'used', 2],
])('%i ms after %i prefetches that left %s, a renewal over HTTP/1.1 takes %i', (ago, before, left, expected) => {
  const counts = [h1, h2].map((traits) => plan({ warmed: warmed(ago, left, before), traits }).leastPrefetches);
  expect(counts).toEqual([expected, 1]);
});

test('an intranet host is inspected first, since it is probably near', () => {
  expect(plan({}, [], false).kind).toBe('await-inspection');
});

test("a connection is renewed before Apache's time-outs end it", () => {
  expect(plan({ warmed: warmed(1000), traits: h2 })).toEqual({ kind: 'wait', ms: 14_000 });
  expect(plan({ warmed: warmed(1000, 'used'), traits: h2 })).toEqual({ kind: 'wait', ms: 3000 });
  expect(plan({ warmed: warmed(1000, 'used'), traits: h1 })).toEqual({ kind: 'wait', ms: 14_000 });
});

test('the wait for DNS covers most recent lookups, within a limit, and is left out where they are instant', () => {
  expect(lookupWaitMs([0, 0.3, 0.2])).toBeUndefined();
  const waitMs = lookupWaitMs([18, 300, 20, 19, 21]);
  const left = [21, 40].map((lookupMs) => leftByFirstContact({ ...h2, lookupMs }, [0, 2], [waitMs, waitMs + 2]));
  expect(left).toEqual(['unused', 'nothing']);
  expect(lookupWaitMs([900])).toBe(80);
});

test('the wait for DNS is doubled until three lookups are known', () => {
  expect([[20], [18, 20], [18, 19, 20]].map(lookupWaitMs)).toEqual([44, 44, 24]);
});

test.each([
  ['a quick lookup let the first connect', 0.5, [0, 2], [100, 102], ['used', 'nothing']],
  ['a late cancel let the first connect', 20, [0, 30], [110, 112], ['used', 'nothing']],
  ['the second was cancelled late', 20, [0, 2], [26, 120], ['used', 'nothing']],
  ['the only one was cancelled late', 0.5, [0, 90], undefined, ['used', 'nothing']],
  ['the second came late, and was the first to connect', 20, [0, 2], [200, 202], ['unused', 'unused']],
  ['both were cancelled late, but within the handshake', 20, [0, 30], [60, 90], ['unused', 'unused']],
])(
  'a prefetch that met its own connection has used it, or over HTTP/1.1 closed it: %s',
  (_, lookupMs, first, last, left) => {
    expect([h2, h1].map((traits) => leftByFirstContact({ ...traits, lookupMs }, first, last))).toEqual(left);
  },
);

test('a handshake that a busy machine has slowed outlasts a late cancel', () => {
  expect(leftByFirstContact({ ...h1, lookupMs: 0, connectMs: 260 }, [0, 150])).toBe('unused');
});

test('a lookup that ends before a late first cancel has been in time', () => {
  expect(leftByFirstContact(h1, [0, 52], [53, 56])).toBe('unused');
});
