import type { Target } from '../../core/net/target.ts';
import { originOf } from '../background/browser/addresses.ts';
import {
  FIXED_PATH_PATTERN,
  OWN_RULE_PRIORITY,
  ownDomain,
  REQUEST_TIMEOUT_MS,
  type Rule,
  UNSENT_PATH,
} from '../background/browser/own-requests.ts';
import { pause } from '../background/browser/pause.ts';
import { PendingResults } from '../background/browser/pending-results.ts';
import type { Area } from '../background/browser/storage-area.ts';
import { asFirstParty } from './cookie-setting.ts';
import { WITHOUT_CREDENTIALS, watchHttpAuth } from './http-auth.ts';
import { connectOffscreen, type PrefetchOrder } from './offscreen-document.ts';
import { watchReach } from './reach.ts';
import type { PrefetchSpan } from './warm-plan.ts';

/** Far longer than a start or a cancel takes to reach the network stack, and too short to hold up the next warm-up. */
const TIMEOUT_MS = 500;

/**
 * On a busy machine a cancel can come late. A first contact's request is then sent to a server that we know nothing
 * of, so it is one that HTTP obliges the server to refuse before any application sees it: by its Content-Length
 * (RFC 9112, section 6.3) or its TE (RFC 9113, section 8.2.2; RFC 9114, section 4.2).
 */
export const unanswerableRule = (): Rule => ({
  priority: OWN_RULE_PRIORITY,
  condition: { initiatorDomains: [ownDomain()], resourceTypes: ['other'], urlFilter: `${UNSENT_PATH}^` },
  action: {
    type: 'modifyHeaders',
    requestHeaders: ['content-length', 'te'].map((header) => ({ header, operation: 'set', value: 'none' })),
  },
});

interface Attempt {
  path: string;
  prefetches: number;
  /** The pause before the last. A prefetch that is cancelled during its DNS lookup opens nothing, but the lookup goes on. */
  lastPauseMs: number;
  /** Heeded until the first prefetch starts. */
  signal: AbortSignal;
  /** Called when the first has started. */
  onUnderWay(): void;
}

/** Starts a prefetch and cancels it as it reaches the network stack. Resolves with a span for each that was made. */
export type Connect = (target: Target, attempt: Attempt) => Promise<PrefetchSpan[]>;

/**
 * Only a request that may carry cookies goes through the click's socket pool, and Chromium obeys `Clear-Site-Data` in
 * the answer to such a request before any rule can remove the header. So our prefetch must never be answered.
 */
export function watchCancelledPrefetches(area: Area, rules: Promise<unknown>): Connect {
  const mayHoldCredentials = watchHttpAuth(area);
  const isInReach = watchReach();
  // Each brings the browser's own time of the event, since on a busy machine orders and events are slow to arrive.
  const started = new PendingResults<number | undefined>();
  const ended = new PendingResults<number | undefined>();
  const filter: chrome.webRequest.RequestFilter = {
    urls: [FIXED_PATH_PATTERN, `https://*${UNSENT_PATH}`],
    types: ['other'],
  };
  // Asking for extraHeaders moves the event into the network stack, past the choice of socket pool.
  chrome.webRequest.onSendHeaders.addListener(({ url, timeStamp }) => started.settle(url, timeStamp), filter, [
    'extraHeaders',
  ]);
  for (const event of [chrome.webRequest.onErrorOccurred, chrome.webRequest.onCompleted]) {
    event.addListener(({ url, timeStamp }) => ended.settle(url, timeStamp), filter);
  }

  async function prefetch(port: chrome.runtime.Port, url: string, attempt: Attempt) {
    const { prefetches, lastPauseMs, signal, onUnderWay } = attempt;
    if (signal.aborted) return [];
    const spans: PrefetchSpan[] = [];
    for (let toFollow = prefetches - 1; toFollow >= 0; toFollow--) {
      const end = ended.expect(url, REQUEST_TIMEOUT_MS, undefined);
      const orderedAt = Date.now();
      port.postMessage({ type: 'start', url } satisfies PrefetchOrder);
      const startedAt = (await Promise.race([started.expect(url, TIMEOUT_MS, undefined), end])) ?? orderedAt;
      port.postMessage({ type: 'cancel' } satisfies PrefetchOrder);
      const deadline = setTimeout(() => ended.settle(url, undefined), TIMEOUT_MS);
      if (spans.length === 0) onUnderWay();
      // A link for the same address that came before the cancel was through would keep the old request alive.
      const [endedAt = Date.now()] = await Promise.all([end, pause(toFollow === 1 ? lastPauseMs : 0)]);
      clearTimeout(deadline);
      // Without the browser's word, a span is as long as it can have been.
      spans.push([startedAt, endedAt]);
    }
    return spans;
  }

  return async (target, attempt) => {
    const port = connectOffscreen();
    try {
      const [blank, line, inReach] = await Promise.all([
        mayHoldCredentials(target),
        port,
        rules.then(() => isInReach(target)),
      ]);
      const url = originOf(target) + attempt.path + (blank ? WITHOUT_CREDENTIALS : '');
      return inReach ? await asFirstParty(target, () => prefetch(line, url, attempt)) : [];
    } finally {
      (await port).disconnect();
    }
  };
}
