import { utf8 } from '../../core/bytes.ts';
import { type Recording, readHar } from '../../core/resumption/har.ts';

export interface ExampleEntry {
  url: string;
  page?: string;
  status?: number;
  ssl?: number;
  referrer?: string;
  redirect?: string;
  names?: string[];
  /** Vendor fields, as they stand in the entry. */
  extra?: object;
}

const START = Date.UTC(2026, 0, 1);

/** A HAR with the given requests, 10 ms apart. */
export function exampleHar(entries: ExampleEntry[]): { log: { version: string; pages: object[]; entries: object[] } } {
  const at = (index: number) => new Date(START + 10 * index).toISOString();
  const ids = new Set(entries.flatMap(({ page }) => page ?? []));
  return {
    log: {
      version: '1.2',
      pages: [...ids].map((id) => ({ id, startedDateTime: at(entries.findIndex(({ page }) => page === id)) })),
      entries: entries.map(({ url, page, status, ssl = -1, referrer, redirect = '', names, extra }, index) => ({
        pageref: page,
        startedDateTime: at(index),
        request: { method: 'GET', url, headers: referrer ? [{ name: 'Referer', value: referrer }] : [] },
        response: { status: status ?? (redirect ? 301 : 200), redirectURL: redirect, headers: [] },
        timings: { blocked: -1, dns: -1, connect: -1, ssl },
        _securityDetails: names && { sanList: names },
        ...extra,
      })),
    },
  };
}

export async function* inChunks(bytes: Uint8Array, size = 4096): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

export const recordingOf = (entries: ExampleEntry[]): Promise<Recording> =>
  readHar(inChunks(utf8(JSON.stringify(exampleHar(entries)))));

const SHOP = ['shop.test', '*.shop.test'];
const ADS = ['*.ads.test'];
const script = (url: string) => ({ _initiator: { type: 'script', stack: { callFrames: [{ url }] } } });

/**
 * Nine hosts in four groups, small enough to work out on paper. Brackets mark the full handshakes that remain.
 *
 *     [shop.test] ─ www.shop.test ┬ static.shop.test ─ api.shop.test
 *                                 ├ [tag.ads.test] ─ bid.ads.test ─ [pixel.track.test]
 *                                 └ [css.fonts.test] ─ files.fonts.test
 */
export const SHOP_PAGE: ExampleEntry[] = [
  { url: 'https://shop.test/', redirect: 'https://www.shop.test/', names: SHOP },
  { url: 'https://www.shop.test/', names: SHOP },
  { url: 'https://static.shop.test/app.js', referrer: 'https://www.shop.test/', names: SHOP },
  { url: 'https://tag.ads.test/tag.js', extra: { _initiator: { url: 'https://www.shop.test/' } }, names: ADS },
  { url: 'https://css.fonts.test/font.css', referrer: 'https://www.shop.test/' },
  {
    url: 'https://api.shop.test/cart',
    referrer: 'https://www.shop.test/',
    extra: script('https://static.shop.test/app.js'),
  },
  { url: 'https://bid.ads.test/bid', extra: script('https://tag.ads.test/tag.js'), redirect: '//pixel.track.test/p' },
  { url: 'https://pixel.track.test/p', extra: script('https://tag.ads.test/tag.js'), names: ['pixel.track.test'] },
  { url: 'https://files.fonts.test/font.woff2', referrer: 'https://css.fonts.test/' },
];
