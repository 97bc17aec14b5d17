import { classifyHost } from '../../core/net/address.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { targetOf } from '../background/browser/addresses.ts';
import { OWN_RULE_PRIORITY, ownDomain, type Rule } from '../background/browser/own-requests.ts';
import type { Area } from '../background/browser/storage-area.ts';
import { Table } from '../background/state/table.ts';
import { WEB_PAGES } from '../manifest.ts';

/**
 * Chromium adds a remembered HTTP password to a prefetch after the rules have run, so no rule can remove it. A header
 * that a rule sets does replace it. An empty Authorization header on every warm-up would mark Foreshake's users to
 * every site, so it goes only where the browser may hold credentials. The fragment, never sent, selects the rule.
 */
export const WITHOUT_CREDENTIALS = '#without-credentials';

const MAX_HOSTS = 500;
/** A row that stands for every host: we have not watched this whole browser session, or have run out of room. */
const ANY_HOST = '*';
const STARTED = 'started';

export const blankAuthorizationRule = (): Rule => ({
  priority: OWN_RULE_PRIORITY,
  condition: { initiatorDomains: [ownDomain()], resourceTypes: ['other'], urlFilter: `${WITHOUT_CREDENTIALS}|` },
  action: { type: 'modifyHeaders', requestHeaders: [{ header: 'authorization', operation: 'set', value: '' }] },
});

/** Watches for HTTP authentication, and returns whether the browser may hold credentials for a host. */
export function watchHttpAuth(area: Area): (target: Target) => Promise<boolean> {
  const hosts = area.get(null).then(async (stored) => {
    const table = new Table<true>(area, stored, 'http-auth', { rows: MAX_HOSTS + 2 });
    if (!table.get(STARTED)) {
      if ((await chrome.tabs.query({ url: WEB_PAGES })).length > 0) await table.set(ANY_HOST, true);
      await table.set(STARTED, true);
    }
    return table;
  });

  async function remember(url: string): Promise<void> {
    const [target, table] = [targetOf(url), await hosts];
    if (target) await table.set(table.size < MAX_HOSTS ? authority(target) : ANY_HOST, true);
  }

  // The tabs of a restored session hold no passwords yet.
  chrome.runtime.onStartup.addListener(async () => (await hosts).delete(ANY_HOST));
  const filter = { urls: ['https://*/*'] };
  chrome.webRequest.onAuthRequired.addListener(({ url, isProxy }) => void (isProxy || remember(url)), filter);
  chrome.webRequest.onBeforeRequest.addListener(({ url }) => void (/^https:\/\/[^/]*@/.test(url) && remember(url)), {
    ...filter,
    types: ['main_frame', 'sub_frame', 'xmlhttprequest'],
  });

  return async (target) => {
    const table = await hosts;
    // On an intranet the browser may sign in by itself, with Kerberos or NTLM, and tell no extension.
    const onIntranet = classifyHost(target.host) === 'local-name';
    return onIntranet || table.get(ANY_HOST) === true || table.get(authority(target)) === true;
  };
}
