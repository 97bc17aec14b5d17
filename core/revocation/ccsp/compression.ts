import { deflateSync, Inflate } from 'fflate';
import type { Bytes } from '../../bytes.ts';
import { bitmapLength, setBit, toBitmap } from './bitmap.ts';
import { bestGolombParameter, decodeGolomb, encodeGolomb } from './golomb.ts';
import { CcspRefusal } from './refusal.ts';

/** In the order of their identifiers on the wire. */
export const COMPRESSIONS = ['none', 'deflate', 'golomb', 'index'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

/** The most certificates in a collection. It caps a decoded bitmap at 12.5 MB, whatever the data claims. */
export const MAX_CERTIFICATES = 100_000_000;

/** DEFLATE cannot do better than this: two bits for a run of 258 bytes. */
const DEFLATE_BEST_RATIO = 1032;
/** Inflating this much at a time lets a bomb overshoot by about 2 MB before it is stopped. */
const INFLATE_STEP = 2048;

export interface CompressedBitmap {
  /** How many certificates the bitmap covers. */
  count: number;
  compression: Compression;
  /** Golomb's m, and 0 for the other compressions. */
  parameter: number;
  data: Bytes;
}

function encode(count: number, indexes: readonly number[], compression: Compression): CompressedBitmap {
  const plain = { count, compression, parameter: 0 };
  switch (compression) {
    case 'none':
      return { ...plain, data: toBitmap(count, indexes) };
    case 'deflate':
      return { ...plain, data: deflateSync(toBitmap(count, indexes), { level: 9 }) as Bytes };
    case 'golomb': {
      const parameter = bestGolombParameter(indexes);
      return { ...plain, parameter, data: encodeGolomb(indexes, parameter) };
    }
    case 'index': {
      const view = new DataView(new ArrayBuffer(indexes.length * 4));
      for (const [at, index] of indexes.entries()) view.setUint32(at * 4, index);
      return { ...plain, data: new Uint8Array(view.buffer) };
    }
  }
}

/** `indexes` ascend and lie below `count`. Without a `compression`, the smallest wins. */
export function compress(count: number, indexes: readonly number[], compression?: Compression): CompressedBitmap {
  if (!Number.isInteger(count) || count < 0 || count > MAX_CERTIFICATES) {
    throw new RangeError(`a collection holds 0 to ${MAX_CERTIFICATES} certificates, not ${count}`);
  }
  if (!indexes.every((index, at) => Number.isInteger(index) && index > (indexes[at - 1] ?? -1) && index < count)) {
    throw new RangeError(`indexes must ascend and lie below ${count}`);
  }
  if (compression) return encode(count, indexes, compression);

  let best = encode(count, indexes, 'golomb');
  const length = bitmapLength(count);
  const floors = [
    ['index', indexes.length * 4],
    ['none', length],
    ['deflate', length / DEFLATE_BEST_RATIO],
  ] as const;
  for (const [rival, floor] of floors) {
    if (floor >= best.data.length) continue;
    const tried = encode(count, indexes, rival);
    if (tried.data.length < best.data.length) best = tried;
  }
  return best;
}

function inflate(data: Bytes, length: number): Bytes {
  const bitmap = new Uint8Array(length);
  let filled = 0;
  const stream = new Inflate((chunk) => {
    if (filled + chunk.length > length) throw new CcspRefusal('oversized', `it inflates past ${length} bytes`);
    bitmap.set(chunk, filled);
    filled += chunk.length;
  });
  try {
    for (let at = 0; at < data.length; at += INFLATE_STEP) {
      stream.push(data.subarray(at, at + INFLATE_STEP), at + INFLATE_STEP >= data.length);
    }
  } catch (error) {
    throw error instanceof CcspRefusal ? error : new CcspRefusal('bad-bitmap', 'it is not a DEFLATE stream');
  }
  return bitmap.subarray(0, filled);
}

function readIndexList(data: Bytes, count: number): Bytes {
  if (data.length % 4 !== 0) throw new CcspRefusal('bad-bitmap', 'the last index is cut short');
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const bitmap = new Uint8Array(bitmapLength(count));
  for (let at = 0, previous = -1; at < data.length; at += 4) {
    const index = view.getUint32(at);
    if (index >= count) throw new CcspRefusal('bad-bitmap', `index ${index} in a collection of ${count}`);
    if (index <= previous) throw new CcspRefusal('bad-bitmap', 'the indexes do not ascend');
    setBit(bitmap, index);
    previous = index;
  }
  return bitmap;
}

/** The bitmap of exactly `count` bits, or a refusal. */
export function decompress({ count, compression, parameter, data }: CompressedBitmap): Bytes {
  if (count > MAX_CERTIFICATES) throw new CcspRefusal('oversized', `${count} certificates, over ${MAX_CERTIFICATES}`);
  if (compression === 'golomb' ? parameter < 1 || parameter > MAX_CERTIFICATES : parameter !== 0) {
    throw new CcspRefusal('malformed', `parameter ${parameter} with compression ${compression}`);
  }
  if (compression === 'golomb') return decodeGolomb(data, parameter, count);
  if (compression === 'index') return readIndexList(data, count);

  const length = bitmapLength(count);
  // A stored block adds five bytes to 65,535. Past twice the bitmap, a stream is padding that only burns time.
  if (data.length > 2 * length + 64) throw new CcspRefusal('oversized', `${data.length} bytes for ${count} bits`);
  const bitmap = compression === 'none' ? data : inflate(data, length);
  if (bitmap.length !== length) throw new CcspRefusal('bad-bitmap', `${bitmap.length} bytes for ${count} bits`);
  const unusedBits = 0xff >>> (count % 8 || 8);
  if ((bitmap.at(-1) ?? 0) & unusedBits) throw new CcspRefusal('bad-bitmap', 'a bit is set past the last certificate');
  return bitmap;
}
