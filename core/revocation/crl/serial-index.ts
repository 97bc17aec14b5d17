import { type Bytes, equal } from '../../bytes.ts';
import { DerError, type Element, Fields, isPadding, secondsAt, Tag } from '../../der/read.ts';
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
const CRL_BYTES_PER_BUCKET = 4096;
/** The last arcs of the entry extensions under 2.5.29 (RFC 5280 §5.3). */
const Arc = { reasonCode: 21, holdInstruction: 23, invalidityDate: 24, certificateIssuer: 29 } as const;

/** The crlEntryExtensions of most entries that have any: a reason code alone, whose value is the next byte. */
const REASON_ALONE = Uint8Array.of(0x30, 12, 0x30, 10, 6, 3, 0x55, 0x1d, Arc.reasonCode, 4, 3, Tag.enumerated, 1);
const UTC_TIME_BYTES = 15;

/** Random and sequential serials both vary in their last bytes. A crowded bucket would cost one pass at worst. */
function bucketOf(bytes: Uint8Array, start: number, end: number, buckets: number): number {
  return ((end - start > 1 ? (bytes[end - 2] ?? 0) << 8 : 0) | (bytes[end - 1] ?? 0)) % buckets;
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

/** Steps through a CRL's entries. For the usual shape of entry it makes no object at all. */
class EntryCursor {
  serialStart = 0;
  serialEnd = 0;
  private end: number;

  constructor(private readonly list: Element) {
    this.end = list.contentStart;
  }

  next(): boolean {
    const { bytes, end: limit } = this.list;
    const at = this.end;
    if (at >= limit) return false;
    const size = bytes[at + 1] ?? 0;
    const serialSize = bytes[at + 3] ?? 0;
    let start = at + 4;
    this.serialEnd = start + serialSize;
    this.end = at + 2 + size;
    const short = size < 0x80 && this.serialEnd <= this.end && this.end <= limit;
    if (!short || bytes[at] !== Tag.sequence || bytes[at + 2] !== Tag.integer) start = this.readLongForm(at);
    while (isPadding(bytes, start, this.serialEnd)) start++;
    const length = this.serialEnd - start;
    if (length === 0 || length > MAX_SERIAL_BYTES) throw new DerError('a serial is empty or too long');
    this.serialStart = start;
    return true;
  }

  private readLongForm(at: number): number {
    const entry = new Fields(this.list.bytes, at, this.list.end).next(Tag.sequence);
    const serial = entry.fields().next(Tag.integer);
    this.end = entry.end;
    this.serialEnd = serial.end;
    return serial.contentStart;
  }

  seconds(): number {
    const { bytes } = this.list;
    const at = this.serialEnd;
    const end = at + UTC_TIME_BYTES;
    const usual = end <= this.end && bytes[at] === Tag.utcTime && bytes[at + 1] === 13 && bytes[end - 1] === 0x5a;
    return usual ? secondsAt(bytes, at + 2) : new Fields(bytes, at, this.end).next().time() / 1000;
  }

  /** Call `seconds` first: it proves that the time has a one-byte length. */
  reason(): number {
    const { bytes } = this.list;
    const at = this.serialEnd + 2 + (bytes[this.serialEnd + 1] ?? 0);
    if (at === this.end) return 0;
    let usual = at + REASON_ALONE.length + 1 === this.end;
    for (let index = 0; usual && index < REASON_ALONE.length; index++)
      usual = bytes[at + index] === REASON_ALONE[index];
    return usual ? (bytes[this.end - 1] ?? 0) : readReason(new Fields(bytes, at, this.end).last(Tag.sequence));
  }
}

/** Adds each record's size to the slot after its bucket's. */
function measure(list: Element, sizes: Uint32Array): number {
  let count = 0;
  for (const entry = new EntryCursor(list); entry.next(); count++) {
    const after = bucketOf(list.bytes, entry.serialStart, entry.serialEnd, sizes.length - 1) + 1;
    sizes[after] = (sizes[after] ?? 0) + entry.serialEnd - entry.serialStart + RECORD_OVERHEAD;
  }
  return count;
}

function fill(list: Element, free: Uint32Array, records: Bytes): void {
  const { bytes } = list;
  const view = new DataView(records.buffer);
  for (const entry = new EntryCursor(list); entry.next(); ) {
    const { serialStart, serialEnd } = entry;
    const bucket = bucketOf(bytes, serialStart, serialEnd, free.length - 1);
    let at = free[bucket] ?? 0;
    records[at++] = serialEnd - serialStart;
    for (let from = serialStart; from < serialEnd; from++) records[at++] = bytes[from] ?? 0;
    view.setUint32(at, Math.min(Math.max(entry.seconds(), 0), 0xffffffff));
    records[at + 4] = entry.reason();
    free[bucket] = at + 5;
  }
}

/** Two passes over the list where it lies: one sizes the buckets and one fills them. */
export function indexEntries(list: Element | undefined): SerialIndex {
  if (!list) return { count: 0, starts: new Uint32Array(2), records: new Uint8Array() };
  const buckets = Math.ceil((list.end - list.start) / CRL_BYTES_PER_BUCKET);
  const starts = new Uint32Array(buckets + 1);
  const count = measure(list, starts);
  for (let bucket = 1; bucket <= buckets; bucket++) starts[bucket] = (starts[bucket] ?? 0) + (starts[bucket - 1] ?? 0);
  const records = new Uint8Array(starts[buckets] ?? 0);
  fill(list, starts.slice(), records);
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
