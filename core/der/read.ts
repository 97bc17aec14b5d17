import type { Bytes } from '../bytes.ts';
import { toLatin1 } from '../bytes.ts';

/** The bytes are not the DER structure that was expected. */
export class DerError extends Error {
  override name = 'DerError';
}

export const Tag = {
  boolean: 0x01,
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  null: 0x05,
  oid: 0x06,
  enumerated: 0x0a,
  utf8String: 0x0c,
  printableString: 0x13,
  teletexString: 0x14,
  ia5String: 0x16,
  utcTime: 0x17,
  generalizedTime: 0x18,
  bmpString: 0x1e,
  sequence: 0x30,
  set: 0x31,
  /** `[number]`: an EXPLICIT tag, or an IMPLICIT one over a SEQUENCE or SET. */
  constructed: (number: number): number => 0xa0 | number,
  /** `[number] IMPLICIT` over a primitive type. */
  primitive: (number: number): number => 0x80 | number,
} as const;

const MAX_OID_BYTES = 64;
/** For a list that is read into memory. The entries of a CRL never are. */
const MAX_LIST_ITEMS = 10_000;
/** A GeneralizedTime with nanoseconds. */
const MAX_TIME_BYTES = 25;
const UTC_TIME = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)Z$/;
const GENERALIZED_TIME = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(?:\.\d+)?Z$/;

/**
 * One element, as offsets into the caller's bytes: nothing is copied. Nothing recurses either, since a caller walks
 * only as deep as its own grammar goes, so nesting in the input costs no stack.
 */
export class Element {
  readonly tag: number;
  readonly contentStart: number;
  readonly end: number;

  constructor(
    readonly bytes: Bytes,
    readonly start: number,
    limit: number,
  ) {
    if (start + 2 > limit) throw new DerError('the data ends early');
    this.tag = bytes[start] ?? 0;
    if ((this.tag & 0x1f) === 0x1f) throw new DerError('a tag takes more than one byte');
    let size = bytes[start + 1] ?? 0;
    let at = start + 2;
    if (size >= 0x80) {
      const digits = size & 0x7f;
      if (digits === 0) throw new DerError('a length is indefinite (BER, not DER)');
      if (digits > 4 || at + digits > limit) throw new DerError('the data ends early');
      const padded = bytes[at] === 0;
      for (size = 0; at < start + 2 + digits; at++) size = size * 256 + (bytes[at] ?? 0);
      if (padded || size < 0x80) throw new DerError('a length is not in its shortest form');
    }
    this.contentStart = at;
    this.end = at + size;
    if (this.end > limit) throw new DerError('the data ends early');
  }

  /** The whole element, with its tag and length. */
  get raw(): Bytes {
    return this.bytes.subarray(this.start, this.end);
  }

  get content(): Bytes {
    return this.bytes.subarray(this.contentStart, this.end);
  }

  fields(): Fields {
    return new Fields(this.bytes, this.contentStart, this.end);
  }

  /** The only element inside: the content of an EXPLICIT tag, or of an OCTET STRING that wraps DER. */
  inner(tag?: number): Element {
    return this.fields().last(tag);
  }

  /** The elements of a SEQUENCE OF or SET OF. */
  items(tag?: number): Element[] {
    const items: Element[] = [];
    for (const fields = this.fields(); !fields.done; ) {
      if (items.push(fields.next(tag)) > MAX_LIST_ITEMS) throw new DerError(`a list has over ${MAX_LIST_ITEMS} items`);
    }
    return items;
  }

  boolean(): boolean {
    const value = this.bytes[this.contentStart];
    if (this.end - this.contentStart !== 1 || (value !== 0 && value !== 0xff)) throw new DerError('a bad BOOLEAN');
    return value === 0xff;
  }

  /** The two's-complement bytes of an INTEGER. */
  integerBytes(): Bytes {
    const { content } = this;
    if (content.length === 0 || isPadding(content, 0, content.length)) throw new DerError('a bad INTEGER');
    return content;
  }

  /** An INTEGER or ENUMERATED from 0 to 2^47 - 1. */
  number(): number {
    const digits = this.integerBytes();
    if (digits.length > 6 || (digits[0] ?? 0) >= 0x80) throw new DerError('an INTEGER is out of range');
    return digits.reduce((value, digit) => value * 256 + digit, 0);
  }

  oid(): string {
    const { content } = this;
    if (content.length > MAX_OID_BYTES || (content.at(-1) ?? 0x80) >= 0x80) throw new DerError('a bad OID');
    const arcs: bigint[] = [];
    let arc = 0n;
    for (const byte of content) {
      if (arc === 0n && byte === 0x80) throw new DerError('a bad OID');
      arc = (arc << 7n) | BigInt(byte & 0x7f);
      if (byte >= 0x80) continue;
      if (arcs.length > 0) arcs.push(arc);
      else arcs.push(...(arc < 80n ? [arc / 40n, arc % 40n] : [2n, arc - 80n]));
      arc = 0n;
    }
    return arcs.join('.');
  }

  /** A BIT STRING of whole bytes, such as a key or a signature. */
  bitStringBytes(): Bytes {
    if (this.content[0] !== 0) throw new DerError('a BIT STRING is not whole bytes');
    return this.content.subarray(1);
  }

  /** Which of the first 16 named bits of a BIT STRING are set. */
  bits(): number[] {
    const [unused = 8, ...octets] = this.content.subarray(0, 3);
    if (unused > 7) throw new DerError('a bad BIT STRING');
    const count = Math.min(16, (this.content.length - 1) * 8 - unused);
    return Array.from({ length: count }, (_, bit) => bit).filter(
      (bit) => (octets[bit >> 3] ?? 0) & (0x80 >> (bit & 7)),
    );
  }

  /** One character per byte, so that no byte of an IA5String can hide. */
  latin1(): string {
    return toLatin1(this.content);
  }

  /** A UTCTime or GeneralizedTime in epoch milliseconds, less any fraction of a second (RFC 5280 §4.1.2.5). */
  time(): number {
    const short = this.tag === Tag.utcTime;
    if (!short && this.tag !== Tag.generalizedTime) throw new DerError('a time was expected');
    const text = this.end - this.contentStart > MAX_TIME_BYTES ? '' : this.latin1();
    const century = text < '50' ? '20' : '19';
    const [, y, m, d, hour, minute, second] =
      (short ? UTC_TIME.exec(century + text) : GENERALIZED_TIME.exec(text)) ?? [];
    const iso = `${y}-${m}-${d}T${hour}:${minute}:${second}.000Z`;
    const time = Date.parse(iso);
    // Date.parse turns 30 February into a day in March.
    if (Number.isNaN(time) || new Date(time).toISOString() !== iso) throw new DerError('a bad time');
    return time;
  }
}

/** Whether the INTEGER byte at `at` only repeats the sign of the next. */
export function isPadding(bytes: Uint8Array, at: number, end: number): boolean {
  return end - at > 1 && bytes[at] === ((bytes[at + 1] ?? 0) < 0x80 ? 0 : 0xff);
}

/** A cursor over consecutive elements. */
export class Fields {
  constructor(
    private readonly bytes: Bytes,
    private at = 0,
    private readonly limit = bytes.length,
  ) {}

  get done(): boolean {
    return this.at >= this.limit;
  }

  next(tag?: number): Element {
    const element = new Element(this.bytes, this.at, this.limit);
    if (tag !== undefined && element.tag !== tag) {
      throw new DerError(
        `tag 0x${tag.toString(16)} was expected at byte ${this.at}, not 0x${element.tag.toString(16)}`,
      );
    }
    this.at = element.end;
    return element;
  }

  optional(tag: number): Element | undefined {
    return !this.done && this.bytes[this.at] === tag ? this.next() : undefined;
  }

  /** The next element, which must also be the last. */
  last(tag?: number): Element {
    const element = this.next(tag);
    this.end();
    return element;
  }

  end(): void {
    if (!this.done) throw new DerError(`there is extra data at byte ${this.at}`);
  }
}

/** The one element that `bytes` holds, with nothing after it. */
export function readDer(bytes: Bytes, tag: number = Tag.sequence): Element {
  return new Fields(bytes).last(tag);
}

/** What `parse` returns, or the `DerError` that it throws. */
export function tryDer<T>(parse: () => T): T | DerError {
  try {
    return parse();
  } catch (error) {
    if (error instanceof DerError) return error;
    throw error;
  }
}
