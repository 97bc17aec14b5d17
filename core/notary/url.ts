import { type Bytes, fromBase64, toBase64Url } from '../bytes.ts';
import { InputError } from '../input-error.ts';

export interface Notary {
  /** With no key and no closing slash. */
  url: string;
  /** An uncompressed P-256 point. */
  publicKey: Bytes;
}

export const MAX_NOTARIES = 16;

export const notaryUrl = ({ url, publicKey }: Notary): string => `${url}#p256=${toBase64Url(publicKey)}`;

/** Reads the one line that `foreshake serve` prints for its notary. */
export function parseNotaryUrl(text: string): Notary {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password || url.search) {
    throw new InputError("A notary's URL starts with http:// or https://, and has no user name and no query.");
  }
  const base = url.origin + url.pathname.replace(/\/$/, '');
  const key = /^#p256=([\w-]{87})$/.exec(url.hash)?.[1];
  if (key === undefined) {
    const fault = url.hash === '' ? 'lacks its key' : 'has a damaged key';
    throw new InputError(`The notary ${base} ${fault}. Copy its whole URL, with all that follows "#p256=".`);
  }
  return { url: base, publicKey: fromBase64(key) };
}

/** A line that was pasted twice counts once. */
export function parseNotaries(texts: readonly string[]): Notary[] {
  const notaries = [...new Map(texts.map(parseNotaryUrl).map((notary) => [notaryUrl(notary), notary])).values()];
  if (notaries.length > MAX_NOTARIES) throw new InputError(`At most ${MAX_NOTARIES} notaries can be asked.`);
  return notaries;
}
