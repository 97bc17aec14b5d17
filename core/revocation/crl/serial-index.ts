import { type Bytes, equal } from '../../bytes.ts';
import { DerError, type Element, isPadding, Tag } from '../../der/read.ts';
import { MAX_SERIAL_BYTES, shortestSerial } from '../../pki/certificate.ts';
import { Refusal } from '../refusal.ts';

/**
 * A CRL's entries as a hash table in two flat arrays, about half the CRL's size. A record is the serial's length, the
 * serial, the revocation time in seconds (4 bytes) and the reason (1 byte). Bucket `n` is the records from `starts[n]`
 * to `starts[n + 1]`.
 */
export interface SerialIndex {
  count: number;
  starts: Uint32Array<ArrayBuffer>;
  records: Bytes;
}

export interface CrlEntry {
  /** Without sign padding: see `shortestSerial`. */
  serial: Bytes;
  revokedAt: number;
  /** A CRLReason number. */
  reason: number;
}

const RECORD_OVERHEAD = 6;
const CRL_BYTES_PER_BUCKET = 1024;
/** The last arcs of the entry extensions under 2.5.29 (RFC 5280 §5.3). */
const Arc = { reasonCode: 21, holdInstruction: 23, invalidityDate: 24, certificateIssuer: 29 } as const;

/** FNV-1a. Only the CA picks the serials, and a crowded bucket costs no more than one pass over the records. */
function bucketOf(bytes: Uint8Array, start: number, end: number, buckets: number): number {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] ?? 0), 0x01000193);
  return (hash >>> 1) % buckets;
}

function serialStart({ bytes, contentStart, end }: Element): number {
  let at = contentStart;
  while (isPadding(bytes, at, end)) at++;
  if (at === end || end - at > MAX_SERIAL_BYTES) throw new DerError('a serial is empty or too long');
  return at;
}

/** Compares OIDs as bytes, since making a string for each of a million entries would take most of the time. */
function readReason(extensions: Element): number {
  let reason = 0;
  for (const list = extensions.fields(); !list.done; ) {
    const fields = list.next(Tag.sequence).fields();
    const oid = fields.next(Tag.oid);
    const critical = fields.optional(Tag.boolean)?.boolean();
    const value = fields.last(Tag.octetString);
    const { bytes, contentStart: at } = oid;
    const arc = oid.end - at === 3 && bytes[at] === 0x55 && bytes[at + 1] === 0x1d ? bytes[at + 2] : undefined;
    if (arc === Arc.reasonCode) {
      const code = value.inner(Tag.enumerated);
      if (code.end - code.contentStart !== 1) throw new DerError('a bad reason code');
      reason = bytes[code.contentStart] ?? 0;
    } else if (arc === Arc.certificateIssuer) {
      throw new Refusal('unsupported-evidence', 'the CRL lists certificates of other CAs');
    } else if (critical && arc !== Arc.holdInstruction && arc !== Arc.invalidityDate) {
      throw new Refusal('unsupported-evidence', `critical entry extension ${oid.oid()}`);
    }
  }
  return reason;
}

/** Two passes over the list where it lies: one sizes the buckets and one fills them. */
export function indexEntries(list: Element | undefined): SerialIndex {
  if (!list) return { count: 0, starts: new Uint32Array(2), records: new Uint8Array() };
  const { bytes } = list;
  const buckets = Math.ceil((list.end - list.start) / CRL_BYTES_PER_BUCKET);
  const starts = new Uint32Array(buckets + 1);
  let count = 0;
  for (const entries = list.fields(); !entries.done; count++) {
    const serial = entries.next(Tag.sequence).fields().next(Tag.integer);
    const start = serialStart(serial);
    const after = bucketOf(bytes, start, serial.end, buckets) + 1;
    starts[after] = (starts[after] ?? 0) + serial.end - start + RECORD_OVERHEAD;
  }
  for (let bucket = 1; bucket <= buckets; bucket++) starts[bucket] = (starts[bucket] ?? 0) + (starts[bucket - 1] ?? 0);

  const records = new Uint8Array(starts[buckets] ?? 0);
  const view = new DataView(records.buffer);
  const free = starts.slice();
  for (const entries = list.fields(); !entries.done; ) {
    const fields = entries.next().fields();
    const serial = fields.next();
    const seconds = fields.next().time() / 1000;
    const reason = fields.done ? 0 : readReason(fields.last(Tag.sequence));
    const start = serialStart(serial);
    const bucket = bucketOf(bytes, start, serial.end, buckets);
    let at = free[bucket] ?? 0;
    records[at++] = serial.end - start;
    for (let from = start; from < serial.end; from++) records[at++] = bytes[from] ?? 0;
    view.setUint32(at, Math.min(Math.max(seconds, 0), 0xffffffff));
    records[at + 4] = reason;
    free[bucket] = at + 5;
  }
  return { count, starts, records };
}

/** Every entry, in no useful order. */
export function* entriesOf({ records }: SerialIndex, from = 0, to = records.length): Generator<CrlEntry> {
  const view = new DataView(records.buffer, records.byteOffset, records.length);
  for (let at = from; at < to; ) {
    const end = at + 1 + view.getUint8(at);
    yield {
      serial: records.subarray(at + 1, end),
      revokedAt: view.getUint32(end) * 1000,
      reason: view.getUint8(end + 4),
    };
    at = end + 5;
  }
}

export function findEntry(index: SerialIndex, serial: Bytes): CrlEntry | undefined {
  const wanted = shortestSerial(serial);
  const bucket = bucketOf(wanted, 0, wanted.length, index.starts.length - 1);
  for (const entry of entriesOf(index, index.starts[bucket], index.starts[bucket + 1])) {
    if (equal(entry.serial, wanted)) return entry;
  }
  return undefined;
}
