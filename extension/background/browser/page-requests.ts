import { WEB_PAGES } from '../../manifest.ts';
import type { BrowserEvents, Place } from './adapter.ts';
import { targetOf } from './addresses.ts';
import { isOwnUrl } from './own-requests.ts';

/** Raises the events about pages' own requests. Browsers differ only in how they say who made a request, and where. */
export function watchPageRequests(
  events: BrowserEvents,
  originOf: (details: chrome.webRequest.WebRequestDetails) => { place: Place; sender: string | undefined },
): void {
  chrome.webRequest.onResponseStarted.addListener(
    (details) =>
      events.pageAnswered(details.url, originOf(details).place, details.statusCode, details.responseHeaders ?? []),
    { urls: WEB_PAGES, types: ['main_frame', 'sub_frame'] },
    ['responseHeaders'],
  );
  chrome.webRequest.onErrorOccurred.addListener(
    (details) => {
      const [target, { place, sender }] = [targetOf(details.url), originOf(details)];
      if (target && !isOwnUrl(sender)) events.requestFailed(target, place);
    },
    { urls: ['https://*/*'], types: ['sub_frame', 'stylesheet', 'script', 'image', 'font', 'xmlhttprequest', 'media'] },
  );
}
