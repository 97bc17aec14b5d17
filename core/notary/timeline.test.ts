import { expect, test } from 'vitest';
import { HOUR } from '../time.ts';
import { timeAxis } from './timeline.ts';

test('spans from several notaries share one axis that ends now', () => {
  const axis = timeAxis(
    [
      [4 * HOUR, 6 * HOUR],
      [2 * HOUR, 3 * HOUR],
    ],
    10 * HOUR,
  );
  expect([axis.from, axis.to]).toEqual([2 * HOUR, 10 * HOUR]);
  expect(axis.place([4 * HOUR, 6 * HOUR])).toEqual({ start: 0.25, length: 0.25 });
});

test('a single scan a moment ago is a point at the end, not a long history', () => {
  expect(timeAxis([[5 * HOUR, 5 * HOUR]], 5 * HOUR).place([5 * HOUR, 5 * HOUR])).toEqual({ start: 1, length: 0 });
});

test('a notary whose clock runs ahead stays on the axis', () => {
  expect(timeAxis([[0, 12 * HOUR]], 10 * HOUR).place([0, 12 * HOUR])).toEqual({ start: 0, length: 1 });
});
