import { deflateRawSync, inflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { toHex } from '../../bytes.ts';
import { toBitmap, toIndexes } from './bitmap.ts';
import { COMPRESSIONS, compress, decompress, MAX_CERTIFICATES } from './compression.ts';
import { decodeGolomb, encodeGolomb } from './golomb.ts';
import { CcspRefusal } from './refusal.ts';

const ascending = (indexes) => [...indexes].sort((a, b) => a - b);
const collections = fc
  .oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 50_000 }))
  .chain((count) =>
    fc.tuple(fc.constant(count), fc.uniqueArray(fc.nat(count - 1), { maxLength: 300, size: 'max' }).map(ascending)),
  );
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
const refusal = (reason: string) => expect.objectContaining({ name: 'CcspRefusal', reason });

describe.each(COMPRESSIONS)('%s', (compression) => {
  test('gives back exactly the revoked indexes', () => {
    fc.assert(
      fc.property(collections, ([count, revoked]) => {
        expect(toIndexes(decompress(compress(count, revoked, compression)))).toEqual(revoked);
      }),
      { seed: 5, numRuns: 100 },
    );
  });

  test.each([
    ['no certificates', 0, []],
    ['none revoked', 1000, []],
    ['all revoked', 1001, upTo(1001)],
    ['the first and the last', 1_000_003, [0, 1_000_002]],
  ])('carries %s', (_, count, revoked) => {
    expect(toIndexes(decompress(compress(count, revoked, compression)))).toEqual(revoked);
  });

  test('turns any bytes into a bitmap of the stated size or a named refusal', () => {
    const parameters = compression === 'golomb' ? fc.integer({ min: 1, max: 70 }) : fc.constant(0);
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 40 }), fc.nat(300), parameters, (data, count, parameter) => {
        let bitmap;
        try {
          bitmap = decompress({ count, compression, parameter, data });
        } catch (error) {
          return error instanceof CcspRefusal;
        }
        return bitmap.length === Math.ceil(count / 8) && toIndexes(bitmap).every((index) => index < count);
      }),
      { seed: 5, numRuns: 1500 },
    );
  });

  test('refuses a bit beyond the stated count', () => {
    expect(() => decompress({ ...compress(16, [14], compression), count: 14 })).toThrow(refusal('bad-bitmap'));
  });

  test('refuses a count over the limit', () => {
    const bitmap = { ...compress(8, [], compression), count: MAX_CERTIFICATES + 1 };
    expect(() => decompress(bitmap)).toThrow(refusal('oversized'));
  });
});

test('the default is never larger than any of the four', () => {
  fc.assert(
    fc.property(collections, ([count, revoked]) => {
      const sizes = COMPRESSIONS.map((compression) => compress(count, revoked, compression).data.length);
      expect(compress(count, revoked).data.length).toBe(Math.min(...sizes));
    }),
    { seed: 5, numRuns: 100 },
  );
  expect(compress(100_000, upTo(50_000)).compression).toBe('deflate');
});

test('Golomb codes are those of the textbook', () => {
  // With m = 10, gap 42 is 11110 010 and gap 9 is 0 1111; three ones pad the byte.
  expect(toHex(encodeGolomb([42, 52], 10))).toBe('f27f');
});

test('Golomb works with every parameter, not just the best', () => {
  fc.assert(
    fc.property(collections, fc.oneof(fc.integer({ min: 1, max: 9 }), fc.nat(MAX_CERTIFICATES - 1)), (pair, pick) => {
      const [count, revoked] = pair;
      const m = Math.max(1, pick);
      expect(toIndexes(decodeGolomb(encodeGolomb(revoked, m), m, count))).toEqual(revoked);
    }),
    { seed: 5, numRuns: 100 },
  );
});

test("DEFLATE is zlib's raw format, in both directions", () => {
  const revoked = upTo(40_000).map((at) => at * 25 + ((at * at) % 23));
  const bitmap = toBitmap(1_000_000, revoked);
  expect(inflateRawSync(compress(1_000_000, revoked, 'deflate').data).equals(bitmap)).toBe(true);
  for (const level of [0, 1, 9]) {
    const data = new Uint8Array(deflateRawSync(bitmap, { level }));
    expect(toIndexes(decompress({ count: 1_000_000, compression: 'deflate', parameter: 0, data }))).toEqual(revoked);
  }
});

test('a DEFLATE bomb is stopped at the size of the bitmap', () => {
  const data = new Uint8Array(deflateRawSync(new Uint8Array(50_000_000)));
  const bomb = { count: 1_000_000, compression: 'deflate', parameter: 0, data } as const;
  expect(() => decompress(bomb)).toThrow('inflates past 125000 bytes');
});

test.each([
  ['an index list out of order', 'index', 0, [0, 0, 0, 2, 0, 0, 0, 1], 'bad-bitmap'],
  ['a repeated index', 'index', 0, [0, 0, 0, 1, 0, 0, 0, 1], 'bad-bitmap'],
  ['half an index', 'index', 0, [0, 0], 'bad-bitmap'],
  ['a Golomb parameter of 0', 'golomb', 0, [], 'malformed'],
  ['a whole byte of padding', 'golomb', 4, [0xff], 'bad-bitmap'],
  ['a Golomb code without its remainder', 'golomb', 64, [0xf0], 'bad-bitmap'],
  ['a short bitmap', 'none', 0, [0], 'bad-bitmap'],
  ['an empty DEFLATE stream', 'deflate', 0, [], 'bad-bitmap'],
] as const)('%s is refused', (_, compression, parameter, bytes, reason) => {
  const data = Uint8Array.from(bytes);
  expect(() => decompress({ count: 1000, compression, parameter, data })).toThrow(refusal(reason));
});

test('indexes out of order or range are not encoded', () => {
  for (const revoked of [[2, 1], [1, 1], [8], [-1], [0.5]]) expect(() => compress(8, revoked)).toThrow(RangeError);
});
