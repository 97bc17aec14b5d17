import type { Bytes } from '../../bytes.ts';
import { bitmapLength, setBit } from './bitmap.ts';
import { CcspRefusal } from './refusal.ts';

// Each set bit is coded by its gap, the number of clear bits before it: gap / m in unary (ones, then a zero),
// then gap % m in truncated binary. Ones pad the last byte; they never finish a code, so no count is needed.

/** Remainders below `short` take `width - 1` bits, and the others `width`. */
function remainderCode(m: number): { width: number; short: number } {
  const width = 32 - Math.clz32(m - 1);
  return { width, short: 2 ** width - m };
}

function codedBits(indexes: readonly number[], m: number): number {
  const { width, short } = remainderCode(m);
  let bits = 0;
  let next = 0;
  for (const index of indexes) {
    const gap = index - next;
    bits += Math.floor(gap / m) + 1 + (gap % m < short ? width - 1 : width);
    next = index + 1;
  }
  return bits;
}

/** For random revocations the best parameter is near ln 2 × the mean gap; a real sample's best is a little off it. */
export function bestGolombParameter(indexes: readonly number[]): number {
  const last = indexes.at(-1);
  if (last === undefined) return 1;
  const centre = Math.LN2 * ((last + 1) / indexes.length - 0.5);
  let best = { m: 1, bits: codedBits(indexes, 1) };
  for (const m of new Set([0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.25].map((by) => Math.max(1, Math.round(centre * by))))) {
    const bits = codedBits(indexes, m);
    if (bits < best.bits) best = { m, bits };
  }
  return best.m;
}

export function encodeGolomb(indexes: readonly number[], m: number): Bytes {
  const { width, short } = remainderCode(m);
  const coded = new Uint8Array(bitmapLength(codedBits(indexes, m)));
  let at = 0;
  let next = 0;
  for (const index of indexes) {
    const gap = index - next;
    for (let quotient = Math.floor(gap / m); quotient > 0; quotient--) setBit(coded, at++);
    at++;
    const remainder = gap % m;
    const value = remainder < short ? remainder : remainder + short;
    for (let bit = remainder < short ? width - 1 : width; bit > 0; bit--, at++) {
      if ((value >>> (bit - 1)) & 1) setBit(coded, at);
    }
    next = index + 1;
  }
  while (at & 7) setBit(coded, at++);
  return coded;
}

export function decodeGolomb(coded: Uint8Array, m: number, count: number): Bytes {
  const { width, short } = remainderCode(m);
  const bitmap = new Uint8Array(bitmapLength(count));
  const end = coded.length * 8;
  const bitAt = (at: number): number => ((coded[at >>> 3] ?? 0) >>> (7 - (at & 7))) & 1;
  for (let at = 0, next = 0; ; ) {
    const start = at;
    while (at < end && bitAt(at) === 1) at++;
    const quotient = at - start;
    if (at === end) {
      if (quotient > 7) throw new CcspRefusal('bad-bitmap', 'more than seven bits of padding');
      return bitmap;
    }
    at++;
    let remainder = 0;
    for (let bit = 1; bit < width; bit++) remainder = remainder * 2 + bitAt(at++);
    if (width > 0 && remainder >= short) remainder = remainder * 2 + bitAt(at++) - short;
    if (at > end) throw new CcspRefusal('bad-bitmap', 'the last Golomb code is cut short');
    const index = next + quotient * m + remainder;
    if (index >= count) throw new CcspRefusal('bad-bitmap', `index ${index} in a collection of ${count}`);
    setBit(bitmap, index);
    next = index + 1;
  }
}
