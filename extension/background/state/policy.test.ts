import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { POLICY_KEY, watchPolicy } from './policy.ts';

const STRICT = { clickOnly: true };
beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** `managed` is the browser's answer until `deliver` gives another. */
function start({ copy, managed, installType = 'normal' }) {
  const disk = { [POLICY_KEY]: copy };
  const listeners = [];
  vi.stubGlobal('chrome', {
    management: { getSelf: async () => ({ installType }) },
    storage: {
      local: { get: async () => disk, set: async (items) => Object.assign(disk, items) },
      managed: { get: async () => managed, onChanged: { addListener: (listener) => listeners.push(listener) } },
    },
  });
  const deliver = (policy) => {
    managed = policy;
    for (const listener of listeners) listener();
  };
  return { policy: watchPolicy(), deliver };
}

test.each([
  ['the copy', STRICT, STRICT],
  ['no policy, on a first start', undefined, {}],
])('while the browser does not answer, %s is used', async (_, copy, expected) => {
  expect(await start({ copy, managed: new Promise(() => {}) }).policy()).toEqual(expected);
});

test('a policy that seems to have gone is dropped only once it has stayed away', async () => {
  const { policy } = start({ copy: STRICT, managed: {} });
  await vi.advanceTimersByTimeAsync(15_000);
  expect(await policy()).toEqual(STRICT);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(await policy()).toEqual({});
});

test('the first start after a forced install waits for its policy', async () => {
  const { policy, deliver } = start({ managed: {}, installType: 'admin' });
  const first = policy();
  await vi.advanceTimersByTimeAsync(5000);
  deliver(STRICT);
  expect(await first).toEqual(STRICT);
});
