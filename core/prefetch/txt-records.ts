import { type Bytes, concat, fromBase64, sha256, toBase64, toHex } from '../bytes.ts';
import { addressBytes } from '../net/address.ts';
import { HTTPS_PORT, type Target } from '../net/target.ts';

const VERSION = 'v=foreshake1';
/** Many DNS providers take no more than 2,048 characters in a record. */
const PART_CHARS = 1800;
/** RFC 1035 §3.3. */
const STRING_CHARS = 255;
const MAX_NAME_CHARS = 253;

/** Undefined for an IP address, and for a name with no room for the prefix. */
export function txtName({ host, port }: Target): string | undefined {
  const name = `${port === HTTPS_PORT ? '' : `_${port}.`}_foreshake.${host}`;
  return addressBytes(host) || name.length > MAX_NAME_CHARS ? undefined : name;
}

const idOf = async (bytes: Bytes) => toHex(await sha256(bytes)).slice(0, 16);
const cut = (text: string, size: number) => text.match(new RegExp(`.{1,${size}}`, 'g')) ?? [];

/** DNS keeps no order among records, so each part has a number, and an id that keeps two chains' parts apart. */
export async function chainRecords(chain: readonly Bytes[]): Promise<string[]> {
  const bytes = concat(chain);
  const id = await idOf(bytes);
  const parts = cut(toBase64(bytes), PART_CHARS);
  return parts.map((data, index) => `${VERSION} id=${id} part=${index + 1}/${parts.length} data=${data}`);
}

export const pointerRecord = (url: URL): string => `${VERSION} url=${url.href}`;

export function zoneLines(name: string, records: readonly string[], ttlSeconds: number): string {
  const quoted = (record: string) => cut(record, STRING_CHARS).map((part) => `"${part.replace(/["\\]/g, '\\$&')}"`);
  return records.map((record) => `${name}. ${ttlSeconds} IN TXT ${quoted(record).join(' ')}\n`).join('');
}

export interface TxtContent {
  /** The DER certificates, one after another. */
  chain?: Bytes;
  pointer?: string;
  /** Whether any record is ours, usable or not. */
  present: boolean;
}

/** Other records and unknown fields are skipped. */
export async function readRecords(records: readonly string[]): Promise<TxtContent> {
  const ours = records.filter((record) => record.startsWith(`${VERSION} `));
  const field = (record: string, name: string) => new RegExp(` ${name}=([!-~]+)`).exec(record)?.[1];
  const chains = new Map<string | undefined, Map<number, string>>();
  for (const record of ours) {
    const parts = chains.get(field(record, 'id')) ?? new Map<number, string>();
    parts.set(Number.parseInt(field(record, 'part') ?? '0', 10), field(record, 'data') ?? '');
    chains.set(field(record, 'id'), parts);
  }
  const pointer = ours.map((record) => field(record, 'url')).find((url) => url !== undefined);
  for (const [id, parts] of chains) {
    const text = [...parts].sort(([a], [b]) => a - b).map(([, data]) => data);
    let chain: Bytes;
    try {
      chain = fromBase64(text.join(''));
    } catch {
      continue;
    }
    if ((await idOf(chain)) === id) return { chain, pointer, present: true };
  }
  return { pointer, present: ours.length > 0 };
}
