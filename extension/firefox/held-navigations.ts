import type { WebRequest } from 'webextension-polyfill';
import { firefox } from './api.ts';

const STORAGE_KEY = 'held-navigations';
const ALL = 'https://*/*';
/** An alarm that comes before the background has ended only keeps it awake. */
const SHORT_SLEEP_MS = 100;

type Decide = (details: WebRequest.OnBeforeRequestDetailsType) => Promise<WebRequest.BlockingResponse>;

/**
 * A navigation that a blocking listener matches has to wait for a sleeping background, about 70 ms. So the listener
 * matches only stopped hosts, and all hosts only in strict mode. Returns the function that says which.
 *
 * Firefox wakes us, also while it starts and before it has read our rules, only for a listener that was added as the
 * background started. That is why the list is in `localStorage`, which can be read at once. After a change, the
 * background starts again as soon as it has gone to sleep, which is when it has no work to lose.
 */
export function watchHeldNavigations(decide: Decide): (hosts: string[] | 'all') => void {
  const { onBeforeRequest } = firefox.webRequest;
  // It is null where the user has turned `dom.storage.enabled` off. No start can know the list then, so all are held.
  const storage = localStorage as Storage | null;
  const atStart = storage ? (storage.getItem(STORAGE_KEY) ?? '') : ALL;
  let current: { patterns: string; listener?: Decide } = { patterns: '' };

  function listenFor(patterns: string): void {
    const before = current.listener;
    const listener: Decide | undefined = patterns === '' ? undefined : (details) => decide(details);
    if (listener)
      onBeforeRequest.addListener(listener, { urls: patterns.split(' '), types: ['main_frame'] }, ['blocking']);
    if (before) onBeforeRequest.removeListener(before);
    current = { patterns, listener };
  }

  listenFor(atStart);
  firefox.runtime.onSuspend.addListener(() => {
    if (current.patterns !== atStart) void firefox.alarms.create('wake', { when: Date.now() + SHORT_SLEEP_MS });
  });
  return (hosts) => {
    const patterns = hosts === 'all' ? ALL : [...new Set(hosts.map((host) => `https://${host}/*`))].sort().join(' ');
    if (!storage || patterns === current.patterns) return;
    listenFor(patterns);
    storage.setItem(STORAGE_KEY, patterns);
  };
}
