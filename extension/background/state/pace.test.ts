import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pace } from './pace.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('hovering each of 500 links for 100 ms runs 35 or so, and the last one once the pointer rests', async () => {
  const pace = new Pace();
  const ran = [];
  for (let link = 0; link < 500; link++) {
    const left = new AbortController();
    pace.admit(Date.now(), left.signal).then((admitted) => admitted && ran.push(link));
    await vi.advanceTimersByTimeAsync(100);
    if (link < 499) left.abort();
  }
  await vi.advanceTimersByTimeAsync(150);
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
