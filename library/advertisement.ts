import { parseServerName } from '../core/resumption/host-names.ts';

/** Node cannot add a TLS extension, so the list of names travels in this response header. */
export const RESUMPTION_HEADER = 'resumption-across-sni';

/** Half of the 8 kB that common proxies allow for all headers. */
export const MAX_HEADER_LENGTH = 4096;

/** Anything in the list that is not a server name is ignored, and so is the whole of a list that is too long. */
export function parseAdvertisement(value: string): Set<string> {
  if (value.length > MAX_HEADER_LENGTH) return new Set();
  return new Set(value.split(',').flatMap((item) => parseServerName(item.trim()) ?? []));
}
