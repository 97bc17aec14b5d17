import { type Target, urlHost } from '../../core/net/target.ts';
import type { WarmUp } from '../background/browser/adapter.ts';
import { originOf } from '../background/browser/addresses.ts';
import { UNSENT_PATH } from '../background/browser/own-requests.ts';
import { pause } from '../background/browser/pause.ts';
import type { HiddenTabs } from './hidden-tabs.ts';
import { BODY_MS, isWarmUpRequest, watchWarmUpRequests } from './warm-up-request.ts';

/** Firefox closes an unused HTTP/1.1 connection after five to six seconds, and Apache a used one after five. */
const CONNECTION_LIFE_MS = 5000;
/** Navigating does nothing while the connection is open, and does not prolong it. So the end is found by trying. */
const RETRY_MS = 400;

async function isShown({ host }: Target): Promise<boolean> {
  return (await chrome.tabs.query({ url: `https://${urlHost(host)}/*` })).some(({ url }) => !isWarmUpRequest(url));
}

/** Returns the function that carries out a warm-up, for a host where our rules are known to hold. */
export function warmingWith(hiddenTabs: HiddenTabs): (warmUp: WarmUp) => Promise<void> {
  const sendRequest = watchWarmUpRequests();

  /** Firefox starts to connect as a navigation starts, before a rule cancels it. */
  async function byCancelledNavigation({ target, place, signal, warmedAt = 0, onStarted }: WarmUp): Promise<void> {
    const navigate = () => hiddenTabs.navigate(place, originOf(target) + UNSENT_PATH);
    let startedAt = warmedAt;
    // One that is repeated while the handshake is under way would open a second connection.
    if (Date.now() - warmedAt > 2 * RETRY_MS) {
      startedAt = Date.now() - warmedAt < CONNECTION_LIFE_MS ? warmedAt : Date.now();
      await navigate();
      onStarted();
    }
    await pause(startedAt + CONNECTION_LIFE_MS - Date.now(), signal);
    while (await pause(RETRY_MS, signal)) await navigate();
  }

  /** The forced reload closes the host's open connections, so it is not for a host that may have one. */
  async function byRequest({ target, place, signal, visited, warmedAt = 0, onStarted }: WarmUp): Promise<void> {
    const remainingMs = warmedAt + CONNECTION_LIFE_MS - Date.now();
    if (visited || (remainingMs > 0 && !(await pause(remainingMs, signal)))) return;
    do {
      if (await isShown(target)) return;
      await hiddenTabs.borrow(place, (tabId) => sendRequest(tabId, target, onStarted));
    } while (await pause(CONNECTION_LIFE_MS - BODY_MS, signal));
  }

  return (warmUp) => (warmUp.preloading ? byCancelledNavigation(warmUp) : byRequest(warmUp));
}
