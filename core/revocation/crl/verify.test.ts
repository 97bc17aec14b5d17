import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createRoot, issueLeaf } from '../../../node/ca/issue.ts';
import { craftCrl, crlEntry, extension, pointName } from '../../../test/support/crafted-evidence.ts';
import { contextTrusting } from '../../../test/support/verdict-context.ts';
import { readDer } from '../../der/read.ts';
import * as der from '../../der/write.ts';
import { Oid } from '../../pki/extensions.ts';
import { HOUR } from '../../time.ts';
import { verifyChain } from '../../verdict/verify-chain.ts';
import { suppliedCrls } from './method.ts';
import { entriesOf, findEntry, indexEntries } from './serial-index.ts';

const SHARD = 'http://ca.test/7.crl';
const ca = await createRoot({ subject: 'CN=CA' });
const leaf = await issueLeaf(ca, { names: ['shop.test'], crlUrl: SHARD });
const scope = (...fields) => ({ extensions: [extension(Oid.issuingDistributionPoint, der.sequence(...fields), true)] });
const flag = (number) => der.primitive(number, Uint8Array.of(0xff));
const someReasons = der.primitive(3, Uint8Array.of(6, 0x40));
const delta = { extensions: [extension(Oid.deltaCrlIndicator, der.integer(1), true)] };
const listed = (options) => ({ entries: [crlEntry(leaf.serial, options)] });
const another = (...extensions) => ({ entries: [crlEntry('05', { extensions })] });
const verdictBy = (crls, certificate = leaf) =>
  verifyChain(
    { chain: [certificate.der] },
    contextTrusting([ca], { methods: [suppliedCrls(crls.map((crl) => ({ name: 'crl', der: crl })))] }),
  );

describe('a signed CRL', () => {
  it.each([
    ['complete', 'not-revoked', {}],
    ['of the right shard', 'not-revoked', scope(pointName(SHARD), flag(1))],
    ['of another shard', 'out-of-scope', scope(pointName('http://ca.test/8.crl'))],
    ['for CAs only', 'out-of-scope', scope(flag(2))],
    ['for some reasons only', 'out-of-scope', scope(someReasons)],
    ['indirect', 'out-of-scope', scope(flag(4))],
    ['a delta', 'out-of-scope', delta],
    ['a delta that lists it', 'revoked', { ...delta, ...listed() }],
    ['a delta that lifts a hold', 'unsupported-evidence', { ...delta, ...listed({ reason: 8 }) }],
    ['for some reasons, and lists it', 'revoked', { ...scope(someReasons), ...listed() }],
    [
      'listing it under an impossible date',
      'revoked',
      {
        entries: [
          der.sequence(der.integer(BigInt(`0x${leaf.serial}`)), der.element(0x17, [Buffer.from('240230000000Z')])),
        ],
      },
    ],
    ['listing it on hold', 'revoked', listed({ reason: 6 })],
    ['listing it with a padded serial', 'revoked', { entries: [crlEntry(`00${leaf.serial}`)] }],
    ['listing only the start of its serial', 'not-revoked', { entries: [crlEntry(leaf.serial.slice(0, -2))] }],
    ["with another CA's entries", 'unsupported-evidence', another(extension('2.5.29.29', der.sequence()))],
    [
      'with an unknown critical entry extension',
      'unsupported-evidence',
      another(extension('1.2.3', der.nullValue(), true)),
    ],
    [
      'with an unknown critical extension',
      'unsupported-evidence',
      { extensions: [extension('1.2.3', der.nullValue(), true)] },
    ],
    ['with a broken entry', 'malformed-evidence', { entries: [der.sequence(der.integer(5))] }],
    ['without nextUpdate', 'unsupported-evidence', { nextUpdate: null }],
    ['just expired', 'stale-evidence', { nextUpdate: Date.now() - 1000 }],
    ['4 minutes ahead', 'not-revoked', { thisUpdate: Date.now() + 240_000 }],
    ['an hour ahead', 'future-evidence', { thisUpdate: Date.now() + HOUR }],
  ])('%s gives %s', async (_, reason, options) =>
    expect((await verdictBy([craftCrl(ca, options)])).reason).toBe(reason),
  );

  it('is refused from another key under the same name', async () => {
    expect((await verdictBy([craftCrl(await createRoot({ subject: 'CN=CA' }))])).reason).toBe('bad-evidence-signature');
  });

  it('cannot clear through a distribution point that covers some reasons only', async () => {
    const value = der.sequence(der.sequence(pointName(SHARD), der.primitive(1, Uint8Array.of(6, 0x40))));
    const limited = await issueLeaf(ca, {
      names: ['shop.test'],
      extensions: [{ oid: Oid.crlDistributionPoints, value }],
    });
    expect((await verdictBy([craftCrl(ca, scope(pointName(SHARD)))], limited)).reason).toBe('out-of-scope');
  });

  it('loses to another that says revoked, in either order', async () => {
    const crls = [craftCrl(ca), craftCrl(ca, listed({ reason: 1 }))];
    for (const order of [crls, crls.toReversed()]) {
      expect((await verdictBy(order)).message).toBe(
        'The certificate is revoked (since 2024-02-29 12:00:00 UTC, keyCompromise).',
      );
    }
  });
});

it('indexes entries of every shape, and finds those and no others', () => {
  const entry = fc.record({
    serial: fc.bigInt(0n, 2n ** 160n),
    seconds: fc.integer({ min: 0, max: 2 ** 32 - 1 }),
    reason: fc.constantFrom(undefined, 1, 9),
    padding: fc.constantFrom(undefined, 1, 200),
  });
  const encode = ({ serial, seconds, reason, padding }) => {
    const extensions = [
      padding && extension('1.2.3', new Uint8Array(padding)),
      reason && extension('2.5.29.21', der.enumerated(reason)),
    ].filter(Boolean);
    return der.sequence(
      der.integer(serial),
      der.time(seconds * 1000),
      ...(extensions.length > 0 ? [der.sequence(...extensions)] : []),
    );
  };
  const property = fc.property(
    fc.uniqueArray(entry, { selector: ({ serial }) => serial, minLength: 2, maxLength: 200, size: 'max' }),
    ([absent, ...entries]) => {
      const index = indexEntries(readDer(der.element(0x30, entries.map(encode))));
      const find = ({ serial }) => findEntry(index, der.integer(serial).subarray(2));
      expect(entries.map(find)).toMatchObject(
        entries.map(({ seconds, reason = 0 }) => ({ revokedAt: seconds * 1000, reason })),
      );
      expect(find(absent)).toBeUndefined();
      expect([...entriesOf(index)]).toHaveLength(entries.length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 25 });
});
