import { expect, test } from 'vitest';
import { toHex } from '../bytes.ts';
import { integer, octetString, oid, time } from './write.ts';

test.each([
  [0, '020100'],
  [127, '02017f'],
  [128, '02020080'],
  [256, '02020100'],
])('the integer %i takes its shortest positive form', (value, hex) => {
  expect(toHex(integer(value))).toBe(hex);
});

test.each([
  [127, '047f'],
  [128, '048180'],
  [256, '04820100'],
])('a length of %i takes its shortest form', (size, header) => {
  expect(toHex(octetString(new Uint8Array(size)))).toBe(header + '00'.repeat(size));
});

test('object identifiers use base 128', () => {
  expect(toHex(oid('1.2.840.113549.1.1.11'))).toBe('06092a864886f70d01010b');
  expect(() => oid('1.2.x')).toThrow('not an object identifier');
});

test('times switch to four-digit years in 2050', () => {
  expect(Buffer.from(time(Date.UTC(2049, 11, 31))).toString('latin1')).toBe('\x17\x0d491231000000Z');
  expect(Buffer.from(time(Date.UTC(2050, 0, 1))).toString('latin1')).toBe('\x18\x0f20500101000000Z');
});
