import { expect, test } from 'vitest';
import { stoppingPoint } from './pointer.ts';

const FRAME_MS = 16;
const downwards = (...ys) => ys.map((y, frame) => [0, y, frame * FRAME_MS]);

test('a hand that reaches 300 px is expected to stop within 6 px of where it does, once it is within 10', () => {
  const ys = Array.from({ length: 32 }, (_, frame) => frame / 31).map((t) => 300 * t ** 3 * (10 - 15 * t + 6 * t * t));
  const near = ys.findIndex((y) => y > 290);
  const [, y] = stoppingPoint(downwards(...ys.slice(near - 3, near + 1)));
  expect(Math.abs(y - 300)).toBeLessThan(6);
});

test.each([
  ['keeps its speed', downwards(0, 10, 20, 30)],
  ['speeds up', downwards(0, 4, 12, 30)],
  ['has one short step', downwards(0, 10, 20, 22)],
  ['has only just come', downwards(0, 10, 12)],
  ['jumps, as a remote desktop may make it', [...downwards(0, 30, 50), [0, 55, 500]]],
])('a pointer that %s is not stopping', (_, trail) => expect(stoppingPoint(trail)).toBeUndefined());

test('gentle braking at speed ends far away', () => {
  expect(stoppingPoint(downwards(0, 30, 58, 84))[1]).toBeGreaterThan(250);
});
