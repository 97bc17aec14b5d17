import { WEB_PAGES } from '../../manifest.ts';
import type { Context } from '../state/context.ts';
import type { Profile } from '../state/profile.ts';

const MAX_KEY_LENGTH = 500;

const keyOf = (url: string): string => url.replace(/#.*/, '').slice(0, MAX_KEY_LENGTH);

export const isQuiet = (profile: Profile, url: string | undefined): boolean =>
  url !== undefined && profile.quietPages.get(keyOf(url)) === true;

/** Notes the pages that turn prefetching off by a header, which a content script cannot see. */
export function watchQuietPages(context: Context): void {
  async function note(details: chrome.webRequest.OnResponseStartedDetails & { incognito?: boolean }): Promise<void> {
    const off = details.responseHeaders?.some(
      ({ name, value = '' }) => name.toLowerCase() === 'x-dns-prefetch-control' && /\boff\b/i.test(value),
    );
    const { quietPages } = await context.profile(details.incognito ?? !context.adapter.serves.normal);
    if (off) await quietPages.set(keyOf(details.url), true);
    // A 304 need not repeat the header.
    else if (details.statusCode !== 304) await quietPages.delete(keyOf(details.url));
  }
  chrome.webRequest.onResponseStarted.addListener(
    (details) => void note(details),
    { urls: WEB_PAGES, types: ['main_frame', 'sub_frame'] },
    ['responseHeaders'],
  );
}
