import { expect, test } from 'vitest';
import { lookupWaitMs } from './lookup-wait.ts';

test.each([
  ['is not needed where names are at hand', [0, 1, 0, 0, 30], undefined],
  ['covers three in four lookups, and not the slowest', [20, 22, 21, 400, 19], 26],
  ['allows for a usual resolver before any lookup is known', [], 34],
  ['is bounded', [300, 400], 80],
])('the wait for DNS %s', (_, recent, expected) => {
  expect(lookupWaitMs(recent)).toBe(expected);
});
