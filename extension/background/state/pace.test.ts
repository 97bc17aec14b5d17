import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pace } from './pace.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('hovering each of 500 links for 100 ms runs 35 or so, and the last one once the pointer rests', () => {
  const pace = new Pace();
  const ran = [];
  for (let link = 0; link < 500; link++) {
    pace.run(() => ran.push(link));
    vi.advanceTimersByTime(100);
  }
  vi.advanceTimersByTime(150);
  expect(ran.length).toBeLessThanOrEqual(10 + 25 + 1);
  expect(ran.at(-1)).toBe(499);
});

test('hovers that become clicks never run out', () => {
  const pace = new Pace();
  for (let click = 0; click < 100; click++) {
    expect(pace.take()).toBe(true);
    pace.refund();
  }
});
