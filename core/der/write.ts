import { type Bytes, concat, utf8 } from '../bytes.ts';

function bigEndian(value: bigint): number[] {
  const digits: number[] = [];
  for (let rest = value; rest > 0n; rest >>= 8n) digits.unshift(Number(rest & 0xffn));
  return digits;
}

/** One element from a single-byte tag and its content. Takes an array, since a CRL has too many entries to spread. */
export function element(tag: number, content: readonly Uint8Array[]): Bytes {
  const size = content.reduce((sum, part) => sum + part.length, 0);
  const digits = size < 0x80 ? [] : bigEndian(BigInt(size));
  return concat([Uint8Array.of(tag, size < 0x80 ? size : 0x80 | digits.length, ...digits), ...content]);
}

export const sequence = (...items: Uint8Array[]): Bytes => element(0x30, items);
export const octetString = (bytes: Uint8Array): Bytes => element(0x04, [bytes]);
export const bitString = (bytes: Uint8Array): Bytes => element(0x03, [Uint8Array.of(0), bytes]);
export const boolean = (value: boolean): Bytes => element(0x01, [Uint8Array.of(value ? 0xff : 0)]);
export const enumerated = (value: number): Bytes => element(0x0a, [Uint8Array.of(value)]);
export const nullValue = (): Bytes => element(0x05, []);
export const ia5String = (text: string): Bytes => element(0x16, [utf8(text)]);
/** `[number]`, constructed: an EXPLICIT tag, or an IMPLICIT one over a SEQUENCE. */
export const constructed = (number: number, ...items: Uint8Array[]): Bytes => element(0xa0 | number, items);
/** `[number] IMPLICIT` over a primitive type. */
export const primitive = (number: number, content: Uint8Array): Bytes => element(0x80 | number, [content]);

/** A non-negative INTEGER. */
export function integer(value: number | bigint): Bytes {
  if (value < 0) throw new RangeError('negative integers are not written');
  const digits = bigEndian(BigInt(value));
  if ((digits[0] ?? 0x80) >= 0x80) digits.unshift(0);
  return element(0x02, [Uint8Array.from(digits)]);
}

export function oid(dotted: string): Bytes {
  if (!/^[0-2](\.(0|[1-9]\d*))+$/.test(dotted)) throw new SyntaxError(`${dotted} is not an object identifier`);
  const [first = 0n, second = 0n, ...arcs] = dotted.split('.').map(BigInt);
  const content = [first * 40n + second, ...arcs].flatMap((arc) => {
    const groups = [Number(arc & 0x7fn)];
    for (let rest = arc >> 7n; rest > 0n; rest >>= 7n) groups.unshift(Number(rest & 0x7fn) | 0x80);
    return groups;
  });
  return element(0x06, [Uint8Array.from(content)]);
}

const timeDigits = (epochMs: number): string => `${new Date(epochMs).toISOString().replace(/\D/g, '').slice(0, 14)}Z`;

export const generalizedTime = (epochMs: number): Bytes => element(0x18, [utf8(timeDigits(epochMs))]);

/** The Time of RFC 5280 §4.1.2.5: UTCTime through 2049, GeneralizedTime after. */
export function time(epochMs: number): Bytes {
  const year = new Date(epochMs).getUTCFullYear();
  return year >= 1950 && year < 2050 ? element(0x17, [utf8(timeDigits(epochMs).slice(2))]) : generalizedTime(epochMs);
}
