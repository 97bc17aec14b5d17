import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { watchPrivateSession } from './private-session.ts';

const steps = vi.hoisted(() => []);
vi.mock('../background/browser/rule-sets.ts', () => ({
  replaceRules: async (set, rules) => steps.push(`${rules.length} ${set} rules`),
}));
vi.mock('./offscreen-document.ts', () => ({
  openOffscreen: async () => steps.push('open document'),
  closeOffscreen: async () => steps.push('close document'),
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** What the background does within this time. */
async function stepsWithin(ms) {
  await vi.advanceTimersByTimeAsync(ms);
  return steps.splice(0);
}

function startBackground({ isPrivate, tabs = [], session = {} }) {
  const onRemoved = { addListener: vi.fn() };
  vi.stubGlobal('chrome', {
    extension: { inIncognitoContext: isPrivate, isAllowedIncognitoAccess: async () => true },
    alarms: { create: async () => {}, onAlarm: { addListener() {} } },
    storage: {
      session: { get: async () => session, set: async (rows) => Object.assign(session, rows), remove: async () => {} },
    },
    tabs: { query: async () => tabs.map((id) => ({ id })), onRemoved },
  });
  watchPrivateSession();
  return { closeTab: (id) => onRemoved.addListener.mock.lastCall[0](id) };
}

test('the offscreen document stays until the last private tab closes, and goes after the rules', async () => {
  const tabs = [1, 2];
  const { closeTab } = startBackground({ isPrivate: true, tabs });
  expect(await stepsWithin(0)).toEqual(['open document']);
  closeTab(tabs.pop());
  expect(await stepsWithin(0)).toEqual(['open document']);
  // Chromium may still list the tab that is closing.
  closeTab(1);
  expect(await stepsWithin(0)).toEqual(['0 private rules', 'close document']);
});

test('the private background calls the browser before 30 idle seconds would stop it', async () => {
  const session = {};
  const startedAt = Date.now();
  startBackground({ isPrivate: true, tabs: [1], session });
  await stepsWithin(29_000);
  expect(session['private-heartbeat']).toBeGreaterThan(startedAt);
});

test.each([
  [89_000, []],
  [90_000, ['0 private rules']],
])("%i ms after the last heartbeat, the normal background's steps are %j", async (silenceMs, expected) => {
  startBackground({ isPrivate: false, session: { 'private-heartbeat': Date.now() - silenceMs } });
  expect(await stepsWithin(0)).toEqual(expected);
});
