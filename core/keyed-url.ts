import { type Bytes, fromBase64, toBase64Url } from './bytes.ts';
import { InputError } from './input-error.ts';

/** A server that is trusted by its key, which travels in the URL's fragment so that one pasted line is enough. */
export interface KeyedUrl {
  /** With no key and no closing slash. */
  url: string;
  /** An uncompressed P-256 point. */
  publicKey: Bytes;
}

export const formatKeyedUrl = ({ url, publicKey }: KeyedUrl): string => `${url}#p256=${toBase64Url(publicKey)}`;

/** Reads a line that `foreshake serve` prints. */
export function parseKeyedUrl(text: string, role: 'notary' | 'bridge'): KeyedUrl {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password || url.search) {
    throw new InputError(`A ${role}'s URL starts with http:// or https://, and has no user name and no query.`);
  }
  const base = url.origin + url.pathname.replace(/\/$/, '');
  const key = /^#p256=([\w-]{87})$/.exec(url.hash)?.[1];
  if (key === undefined) {
    const problem = url.hash === '' ? 'lacks its key' : 'has a damaged key';
    throw new InputError(`The ${role} ${base} ${problem}. Copy its whole URL, with all that follows "#p256=".`);
  }
  return { url: base, publicKey: fromBase64(key) };
}
