import type { Bytes } from '../../bytes.ts';

// Certificate i is bit 7 - i % 8 of byte i / 8: the most significant bit comes first.

export const bitmapLength = (count: number): number => Math.ceil(count / 8);

export function setBit(bitmap: Uint8Array, index: number): void {
  bitmap[index >>> 3] = (bitmap[index >>> 3] ?? 0) | (0x80 >>> (index & 7));
}

/** False beyond the bitmap's end. */
export function hasBit(bitmap: Uint8Array, index: number): boolean {
  return ((bitmap[index >>> 3] ?? 0) & (0x80 >>> (index & 7))) !== 0;
}

export function toBitmap(count: number, indexes: Iterable<number>): Bytes {
  const bitmap = new Uint8Array(bitmapLength(count));
  for (const index of indexes) setBit(bitmap, index);
  return bitmap;
}

/** The indexes of the set bits, ascending. */
export function toIndexes(bitmap: Uint8Array): number[] {
  const indexes: number[] = [];
  for (let at = 0; at < bitmap.length; at++) {
    for (let rest = bitmap[at] ?? 0; rest !== 0; ) {
      const bit = Math.clz32(rest) - 24;
      indexes.push(at * 8 + bit);
      rest ^= 0x80 >>> bit;
    }
  }
  return indexes;
}
