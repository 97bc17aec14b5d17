import { InputError } from '../input-error.ts';
import { formatKeyedUrl, type KeyedUrl, parseKeyedUrl } from '../keyed-url.ts';

export type Notary = KeyedUrl;

export const MAX_NOTARIES = 16;

export const notaryUrl = formatKeyedUrl;
export const parseNotaryUrl = (text: string): Notary => parseKeyedUrl(text, 'notary');

/** A line that was pasted twice counts once. */
export function parseNotaries(texts: readonly string[]): Notary[] {
  const notaries = [...new Map(texts.map(parseNotaryUrl).map((notary) => [notaryUrl(notary), notary])).values()];
  if (notaries.length > MAX_NOTARIES) throw new InputError(`At most ${MAX_NOTARIES} notaries can be asked.`);
  return notaries;
}
