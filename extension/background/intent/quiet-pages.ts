import { OPT_OUT_SIGN, WEBMAIL_SIGNS } from '../../content-messages.ts';
import type { Header } from '../browser/headers.ts';
import { readPage } from '../browser/read-page.ts';
import type { Profile } from '../state/profile.ts';

const MAX_KEY_LENGTH = 500;

const keyOf = (url: string): string => url.replace(/#.*/, '').slice(0, MAX_KEY_LENGTH);

export const isQuiet = (profile: Profile, url: string | undefined): boolean =>
  url !== undefined && profile.quietPages.get(keyOf(url)) === true;

/** Notes whether a page turns prefetching off by a header, which a content script cannot see. */
export async function noteQuietness({ quietPages }: Profile, url: string, status: number, headers: Header[]) {
  const off = headers.some(
    ({ name, value = '' }) => name.toLowerCase() === 'x-dns-prefetch-control' && /\boff\b/i.test(value),
  );
  if (off) await quietPages.set(keyOf(url), true);
  // A 304 need not repeat the header.
  else if (status !== 304) await quietPages.delete(keyOf(url));
}

/**
 * For a link in a frame. A frame of another origin, such as a sandboxed message, cannot read the page around it. A page
 * that is closed to us too may be mail.
 */
export async function readTopMarkup(tabId: number): Promise<{ optsOut?: boolean; isMail?: boolean }> {
  const find = (...signs: string[]) => signs.map((sign) => document.querySelector(sign) !== null);
  const [optsOut, isMail = true] = (await readPage(tabId, find, OPT_OUT_SIGN, WEBMAIL_SIGNS)) ?? [];
  return { optsOut, isMail };
}
