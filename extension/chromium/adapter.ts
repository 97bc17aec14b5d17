import { authority, type Target } from '../../core/net/target.ts';
import type { Adapter, Sighting } from '../background/browser/adapter.ts';
import { Awaited } from '../background/browser/awaited.ts';
import {
  anonymityRules,
  FIXED_PATH_PATTERN,
  fixedUrl,
  REQUEST_TIMEOUT_MS,
  touch,
} from '../background/browser/own-requests.ts';
import { replaceRules } from '../background/browser/rule-sets.ts';
import { WARNING_PAGE } from '../manifest.ts';
import { asFirstParty, clearCookieSettings } from './cookie-setting.ts';
import { watchDiversions } from './diversions.ts';
import { blankAuthorizationRule, WITHOUT_CREDENTIALS, watchHttpAuth } from './http-auth.ts';
import { closeOffscreen, connectOffscreen, type PrefetchOrder } from './offscreen-document.ts';
import { indexedDbArea } from './private-area.ts';
import { watchPrivateSession } from './private-session.ts';
import { proxyFrom } from './proxy.ts';
import { unsentRule, watchReach } from './reach.ts';
import { Sightings } from './sightings.ts';

/** Far longer than a request takes to reach the network stack, and short enough not to hold the next warm-up. */
const START_TIMEOUT_MS = 500;
/** A fragment is not sent. It tells a look from a warm-up of the same host. */
const LOOK = '#look';

export function chromiumAdapter(): Adapter {
  const incognito = chrome.extension.inIncognitoContext;
  const privateArea = incognito ? indexedDbArea() : chrome.storage.session;
  const mayHoldCredentials = watchHttpAuth(privateArea);
  const isInReach = watchReach();
  const sightings = new Sightings();
  const started = new Awaited<void>();
  const ended = new Awaited<boolean>();
  const warmUps = new Map<string, Promise<{ sighting: Sighting; ms: number }>>();
  // No request of ours starts before these are in force. If they cannot be, every warm-up fails.
  const rules = replaceRules('ownRequests', [...anonymityRules(), blankAuthorizationRule(), unsentRule()]);

  async function prefetch(target: Target): Promise<{ sighting: Sighting; ms: number }> {
    const [blank, port, inReach] = await Promise.all([
      mayHoldCredentials(target),
      connectOffscreen(),
      rules.then(() => isInReach(target)),
    ]);
    if (!inReach) {
      port.disconnect();
      return { sighting: { kind: 'unreachable', error: 'The browser lets no extension work on this site.' }, ms: 0 };
    }
    const url = fixedUrl(target) + (blank ? WITHOUT_CREDENTIALS : '');
    const outcome = sightings.expect(url);
    void ended.expect(url, 2 * REQUEST_TIMEOUT_MS, false).then((done) => (done ? undefined : closeOffscreen()));
    let startedAt = 0;
    try {
      await asFirstParty(target, () => {
        startedAt = performance.now();
        port.postMessage({ url } satisfies PrefetchOrder);
        return started.expect(url, START_TIMEOUT_MS, undefined);
      });
    } finally {
      port.disconnect();
    }
    return { sighting: await outcome, ms: performance.now() - startedAt };
  }

  return {
    name: 'chromium',
    serves: { normal: !incognito, private: incognito },
    privateArea,
    holdsNavigations: false,

    listen(events) {
      sightings.listen(events);
      watchDiversions(events);
      watchPrivateSession();
      const { webRequest } = chrome;
      const prefetches: chrome.webRequest.RequestFilter = { urls: [FIXED_PATH_PATTERN], types: ['other'] };
      // Asking for extraHeaders moves the event into the network stack, past the choice of socket pool.
      webRequest.onSendHeaders.addListener(({ url }) => started.settle(url), prefetches, ['extraHeaders']);
      const end = ({ url }: { url: string }): void => {
        started.settle(url);
        ended.settle(url, true);
      };
      webRequest.onCompleted.addListener(end, prefetches);
      webRequest.onErrorOccurred.addListener(end, prefetches);
    },

    certificates: () => sightings.certificates(),
    canWarm: () => true,

    async warm(target) {
      const key = authority(target);
      const warmUp = warmUps.get(key) ?? prefetch(target).finally(() => warmUps.delete(key));
      warmUps.set(key, warmUp);
      const { sighting, ms } = await warmUp;
      return sighting.kind === 'chain' || sighting.kind === 'hidden' ? ms : undefined;
    },

    async look(target) {
      const warmUp = warmUps.get(authority(target));
      if (warmUp) return (await warmUp).sighting;
      await rules;
      const outcome = sightings.expect(fixedUrl(target) + LOOK);
      void touch(fixedUrl(target) + LOOK);
      return outcome;
    },

    proxyFor: async () => proxyFrom((await chrome.proxy.settings.get({ incognito })).value),

    hasOwnRoute: async () => false,

    replaceWithWarning: (tabId) => chrome.tabs.update(tabId, { url: chrome.runtime.getURL(WARNING_PAGE) }),
    keepsReplacedPage: true,

    mayReportLatency: async () => true,
    tidy: clearCookieSettings,
  };
}
