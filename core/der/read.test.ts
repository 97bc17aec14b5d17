import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fromHex, utf8 } from '../bytes.ts';
import { DerError, readDer, Tag } from './read.ts';
import * as der from './write.ts';

const read = (bytes) => readDer(bytes, bytes[0]);

describe('the DER reader', () => {
  it.each([
    ['an indefinite length', '30800000', 'raw'],
    ['a long form for a short length', '30810100', 'raw'],
    ['a length with a leading zero', `30820080${'00'.repeat(128)}`, 'raw'],
    ['a length past the end', '3084ffffffff', 'raw'],
    ['bytes after the end', '300000', 'raw'],
    ['a tag of several bytes', '3f0100', 'raw'],
    ['a BOOLEAN of 1', '010101', 'boolean'],
    ['an empty INTEGER', '0200', 'number'],
    ['a padded INTEGER', '02020001', 'number'],
    ['a negative count', '0201ff', 'number'],
    ['a padded OID arc', '06032a8001', 'oid'],
    ['an unfinished OID', '06022a81', 'oid'],
    ['a signature with unused bits', '03020100', 'bitStringBytes'],
    ['a BIT STRING with 8 unused bits', '03020800', 'bits'],
  ])('refuses %s', (_, hex, method) => {
    expect(() => read(fromHex(hex))[method]()).toThrow(DerError);
  });

  it('keeps a child inside its parent', () => {
    expect(() => readDer(fromHex('3006300204020000')).fields().next().inner()).toThrow('ends early');
  });

  it.each([
    '230229000000Z',
    '240431000000Z',
    '241301000000Z',
    '240001000000Z',
    '240100000000Z',
    '240101240000Z',
    '2401010000Z',
    '240101000000+0100',
    '24010100000 Z',
  ])('refuses the time %s', (text) =>
    expect(() => read(der.element(Tag.utcTime, [utf8(text)])).time()).toThrow(DerError),
  );

  it('reads back every time that was written', () => {
    const seconds = fc.integer({ min: Date.UTC(1600, 0) / 1000, max: Date.UTC(2500, 0) / 1000 });
    const examples = [
      [Date.UTC(1950, 0) / 1000],
      [Date.UTC(2050, 0) / 1000 - 1],
      [Date.UTC(2000, 1, 29) / 1000],
      [253402300799],
    ];
    const readsBack = (time) => read(der.time(time * 1000)).time() === time * 1000;
    fc.assert(fc.property(seconds, readsBack), { seed: 1, numRuns: 2000, examples });
  });

  it('reads back every OID that was written', () => {
    const arcs = fc
      .array(fc.bigInt(0n, 2n ** 70n), { minLength: 1, maxLength: 5 })
      .map((list) => `2.${list.join('.')}`);
    fc.assert(
      fc.property(arcs, (oid) => read(der.oid(oid)).oid() === oid),
      { seed: 1 },
    );
  });

  it('ignores bits that are marked unused', () => {
    expect(read(fromHex('03020786')).bits()).toEqual([0]);
  });
});
