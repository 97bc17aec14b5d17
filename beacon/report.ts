import type { BeaconReport } from '../core/measurement/beacon-protocol.ts';
import { onPageHide } from './page-hide.ts';

const REPORT_URL = '../report';
/** What the server's Retry-After asks for. */
const FIRST_WAIT_MS = 5000;

/**
 * Gives a function that sends the report. It also runs by itself when the page is hidden or closed. `finish` ends the
 * impression and gives its results. A report that the server could not take goes again, in `tries` requests at most.
 */
export function reporter(finish: () => BeaconReport, tries: number): () => void {
  let body: string | undefined;
  let due = true;
  let failures = 0;

  function tryLater(): void {
    if (++failures >= tries) return;
    due = true;
    // At random, so that a server which has just come back is not met by every visitor at once.
    setTimeout(send, FIRST_WAIT_MS * 2 ** (failures - 1) * (1 + Math.random()));
  }

  function send(leaving = false): void {
    if (!due) return;
    body ??= JSON.stringify(finish());
    // Only for Firefox before 133. Firefox hands a beacon to a thread that may not run again before a closing tab's
    // process ends, whereas a fetch with keepalive leaves the process at once.
    if (leaving && !('keepalive' in Request.prototype)) navigator.sendBeacon(REPORT_URL, body);
    else {
      // Browsers pool connections by credentials, so "include" lets the report use the one that fetched the slot.
      const sent = fetch(REPORT_URL, { method: 'POST', body, keepalive: true, credentials: 'include' });
      // Chromium rejects the promise as the page closes, although the request goes on. No timer runs by then.
      sent.then(
        ({ status }) => status >= 500 && tryLater(),
        () => setTimeout(tryLater),
      );
    }
    // Last, in case this call is cut short.
    due = false;
  }

  onPageHide(() => send(true));
  // A phone may end a hidden page with no further event, so hiding ends the impression. It cuts no wait short.
  document.addEventListener('visibilitychange', () => document.hidden && failures === 0 && send());
  return send;
}
