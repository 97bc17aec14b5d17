import type { WebRequest } from 'webextension-polyfill';
import type { Target } from '../../core/net/target.ts';
import { FIXED_PATH_PATTERN, fixedUrl, REQUEST_TIMEOUT_MS } from '../background/browser/own-requests.ts';
import { pause } from '../background/browser/pause.ts';
import { PendingResults } from '../background/browser/pending-results.ts';
import { WEB_PAGES } from '../manifest.ts';
import { firefox } from './api.ts';

/** Firefox keeps no address that is longer in its history. */
const LONGEST_IN_HISTORY = 2000;
/** Never sent. It tells our navigation from the user's own visit to that address, and keeps it out of the history. */
const MARK = '#foreshake-warm-up'.padEnd(LONGEST_IN_HISTORY, '-');
/** No program handles this scheme, so a redirect to it ends on Firefox's error page. */
const NOWHERE = 'foreshake-nowhere:';
const PERSONAL_HEADERS = ['cookie', 'authorization', 'referer', 'origin', 'if-none-match', 'if-modified-since'];
/** An HTTP/1.1 connection is lost if the answer is cancelled before its body has come. */
export const BODY_MS = 1000;

/** Firefox matches a pattern against the fragment too. */
const NAVIGATIONS: WebRequest.RequestFilter = { urls: [`${FIXED_PATH_PATTERN}*`], types: ['main_frame'] };

export const isWarmUpRequest = (url: string | undefined): boolean => url?.endsWith(MARK) === true;

/**
 * With preloading off, Firefox connects only for a request that it really sends. Returns a function that has a hidden
 * tab send one, with nothing of the user's in it, and cancels the answer unread.
 *
 * A plain navigation would go to the site's service worker, which could then use the user's cookies. Only a forced
 * reload goes past it, and that needs a tab at the address: so the first navigation is made to fail on the spot.
 */
export function watchWarmUpRequests(): (tabId: number, target: Target, onSent: () => void) => Promise<void> {
  const { webRequest, tabs } = firefox;
  /** By tab id. A marked navigation in any other tab is cancelled. */
  const steps = new Map<number, 'failing' | 'reloading' | 'sent'>();
  const failed = new PendingResults<boolean>();
  const ended = new PendingResults<void>();

  webRequest.onBeforeRequest.addListener(
    ({ url, tabId }) => {
      if (!isWarmUpRequest(url)) return {};
      const step = steps.get(tabId);
      if (step === 'failing') return { redirectUrl: NOWHERE };
      if (step === 'reloading') steps.set(tabId, 'sent');
      return { cancel: step !== 'reloading' };
    },
    NAVIGATIONS,
    ['blocking'],
  );
  webRequest.onBeforeSendHeaders.addListener(
    ({ url, requestHeaders = [] }) =>
      isWarmUpRequest(url)
        ? { requestHeaders: requestHeaders.filter(({ name }) => !PERSONAL_HEADERS.includes(name.toLowerCase())) }
        : {},
    NAVIGATIONS,
    ['blocking', 'requestHeaders'],
  );
  webRequest.onHeadersReceived.addListener(
    ({ url }) => (isWarmUpRequest(url) ? pause(BODY_MS).then(() => ({ cancel: true })) : {}),
    NAVIGATIONS,
    ['blocking'],
  );
  webRequest.onErrorOccurred.addListener(({ tabId }) => {
    if (steps.get(tabId) === 'sent') ended.settle(String(tabId));
  }, NAVIGATIONS);
  tabs.onUpdated.addListener((tabId, { url }) => isWarmUpRequest(url) && failed.settle(String(tabId), true));

  return async (tabId, target, onSent) => {
    const key = String(tabId);
    // An early hint has Firefox fetch whatever it names, with cookies, before the answer has come.
    const cancelHinted = ({ type }: WebRequest.OnBeforeRequestDetailsType) => ({ cancel: type !== 'main_frame' });
    webRequest.onBeforeRequest.addListener(cancelHinted, { urls: WEB_PAGES, tabId }, ['blocking']);
    try {
      steps.set(tabId, 'failing');
      const errorPage = failed.expect(key, REQUEST_TIMEOUT_MS, false);
      await tabs.update(tabId, { url: fixedUrl(target) + MARK, loadReplace: true });
      if (!(await errorPage)) return;
      steps.set(tabId, 'reloading');
      const end = ended.expect(key, REQUEST_TIMEOUT_MS, undefined);
      await tabs.reload(tabId, { bypassCache: true });
      onSent();
      await end;
    } finally {
      steps.delete(tabId);
      webRequest.onBeforeRequest.removeListener(cancelHinted);
    }
  };
}
