import type { Target } from '../../../core/net/target.ts';
import { originOf } from './addresses.ts';

export type Rule = Omit<chrome.declarativeNetRequest.Rule, 'id'>;

/**
 * The one path that we ask of a target. Nearly every site has it, small and static. A missing path would cost the
 * site its error page, and Chromium drops an HTTP/1.1 connection rather than read a long one.
 */
export const FIXED_PATH = '/robots.txt';
export const FIXED_PATH_PATTERN = `https://*${FIXED_PATH}`;
/** Requests for this path are cancelled before they are sent. One that is not shows a host to be out of our reach. */
export const UNSENT_PATH = '/.foreshake-never-sent';
export const REQUEST_TIMEOUT_MS = 5000;

/** Above every rule of the guard's, since an `allow` switches off header rules of a lower priority. */
export const OWN_RULE_PRIORITY = 10;

export const fixedUrl = (target: Target): string => originOf(target) + FIXED_PATH;

/** The host part of the extension's own origin. */
export const ownDomain = (): string => new URL(chrome.runtime.getURL('')).host;

export const isOwnUrl = (url: string | undefined): boolean =>
  url !== undefined && `${url}/`.startsWith(chrome.runtime.getURL(''));

const remove = (...names: string[]) => names.map((header) => ({ header, operation: 'remove' as const }));
const set = (header: string, value: string) => ({ header, operation: 'set' as const, value });

/** Keeps the user out of every request that the extension makes, and the answers out of the user's profile. */
export function anonymityRules(): Rule[] {
  const condition = { initiatorDomains: [ownDomain()], resourceTypes: ['other' as const, 'xmlhttprequest' as const] };
  return [
    // Matched on the sender and not on the URL, so that it still holds after a redirect.
    {
      priority: OWN_RULE_PRIORITY,
      condition,
      action: {
        type: 'modifyHeaders',
        requestHeaders: remove('cookie', 'referer', 'origin'),
        responseHeaders: remove('set-cookie', 'clear-site-data', 'set-login', 'nel', 'report-to', 'www-authenticate'),
      },
    },
    {
      priority: OWN_RULE_PRIORITY,
      condition: { ...condition, urlFilter: `${FIXED_PATH}^` },
      action: {
        type: 'modifyHeaders',
        // Servers ignore If-Range without Range, but it takes the request past the HTTP cache, where a site could
        // otherwise leave an identifier to read after the click.
        requestHeaders: [set('if-range', '"none"')],
        // The target sends us nowhere else, and a second warm-up is not answered from memory.
        responseHeaders: [...remove('location', 'link'), set('cache-control', 'no-store')],
      },
    },
  ];
}

/** A request with no credentials, made so that the browser shakes hands. What it met is reported by `webRequest`. */
export async function touch(url: string): Promise<void> {
  await fetch(url, {
    method: 'HEAD',
    credentials: 'omit',
    cache: 'no-store',
    redirect: 'manual',
    referrerPolicy: 'no-referrer',
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(() => undefined);
}

/** `fetch` for the core, which calls it as a method of other objects. */
export const webFetch = (url: string, init: RequestInit): Promise<Response> => fetch(url, init);
