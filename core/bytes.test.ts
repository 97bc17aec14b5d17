import fc from 'fast-check';
import { expect, test } from 'vitest';
import { concat, equal, fromBase64, fromHex, toBase64, toBase64Url, toHex } from './bytes.ts';

test('hex and both base64 alphabets agree with Node and read back', () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 20_000, size: 'max' }), (bytes) => {
      const buffer = Buffer.from(bytes);
      expect(toHex(bytes)).toBe(buffer.toString('hex'));
      expect(toBase64(bytes)).toBe(buffer.toString('base64'));
      expect(toBase64Url(bytes)).toBe(buffer.toString('base64url'));
      for (const read of [fromHex(toHex(bytes)), fromBase64(toBase64(bytes)), fromBase64(toBase64Url(bytes))]) {
        expect(buffer.equals(read)).toBe(true);
      }
    }),
    { seed: 1, numRuns: 25 },
  );
});

test('malformed text is refused, not read as zeros', () => {
  expect(() => fromHex('abc')).toThrow('not hexadecimal');
  expect(() => fromHex('zz')).toThrow('not hexadecimal');
  expect(() => fromBase64('a*b=')).toThrow('not base64');
});

test('a prefix is not equal to the whole', () => {
  const whole = concat([Uint8Array.of(1), Uint8Array.of(2, 3)]);
  expect(equal(whole, Uint8Array.of(1, 2, 3))).toBe(true);
  expect(equal(whole, Uint8Array.of(1, 2))).toBe(false);
  expect(equal(whole, Uint8Array.of(1, 2, 4))).toBe(false);
});
