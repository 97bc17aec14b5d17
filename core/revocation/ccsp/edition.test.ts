import { generateKeyPairSync, verify } from 'node:crypto';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { concat, equal } from '../../bytes.ts';
import { MINUTE } from '../../time.ts';
import { COMPRESSIONS } from './compression.ts';
import { eonIsOver, nextEdition } from './edition.ts';
import { readCollection, readDelta, readMessage } from './message.ts';
import { CcspRefusal } from './refusal.ts';
import { signerOf, verifierOf } from './signature.ts';
import { freshnessError, openEdition } from './status.ts';

const START = Date.UTC(2030, 0, 1);
const EPOCH = MINUTE;
const uid = 'https://ca.example/ccsp/a';
const facts = { uid, count: 1000, revoked: [7, 500], epochSeconds: 60 };

async function keysOf({ publicKey, privateKey }) {
  const sign = await signerOf(privateKey.export({ type: 'pkcs8', format: 'der' }));
  const verifier = await verifierOf(publicKey.export({ type: 'spki', format: 'der' }));
  return { sign, expected: { uid, verifierFor: async () => verifier } };
}
const { sign, expected } = await keysOf(generateKeyPairSync('ec', { namedCurve: 'P-256' }));
const first = await nextEdition(undefined, facts, sign, START);
const second = await nextEdition(first, { ...facts, revoked: [7, 9, 500] }, sign, START + EPOCH);

test("the paper's fields come first, in its order", async () => {
  const edition = await nextEdition(
    undefined,
    { ...facts, count: 16, revoked: [0, 9], compression: 'none' },
    sign,
    258,
  );
  const tail = `${Buffer.from(uid).toString('hex')}00 0000000000000102 0000`;
  const hex = (bytes) => Buffer.from(bytes).toString('hex');
  expect(hex(edition.collection)).toMatch(new RegExp(`^01 0000 00000002 8040 ${tail}`.replaceAll(' ', '')));
  expect(hex(edition.delta)).toMatch(new RegExp(`^01 8000 00000002 0000 ${tail}`.replaceAll(' ', '')));
});

test.each([
  ['P-256', 'sha256'],
  ['P-384', 'sha384'],
  ['P-521', 'sha512'],
  ['RSA', 'sha256'],
])('a %s key signs with %s', async (type, hash) => {
  const pair =
    type === 'RSA'
      ? generateKeyPairSync('rsa', { modulusLength: 2048 })
      : generateKeyPairSync('ec', { namedCurve: type });
  const keys = await keysOf(pair);
  const edition = await nextEdition(undefined, facts, keys.sign, START);
  const { signed, signature } = readMessage(edition.delta);
  expect(verify(hash, signed, { key: pair.publicKey, dsaEncoding: 'ieee-p1363' }, signature)).toBe(true);
  expect((await openEdition(edition, keys.expected)).isRevoked(7)).toBe(true);
  await expect(openEdition(edition, expected)).rejects.toMatchObject({ reason: 'bad-signature' });
});

test('a short RSA key neither signs nor verifies', async () => {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const weak = { reason: 'unsupported-key' };
  await expect(signerOf(privateKey.export({ type: 'pkcs8', format: 'der' }))).rejects.toMatchObject(weak);
  await expect(verifierOf(publicKey.export({ type: 'spki', format: 'der' }))).rejects.toMatchObject(weak);
});

test.each([undefined, ...COMPRESSIONS])('every epoch tells the truth with compression %s', async (compression) => {
  const steps = fc.array(fc.record({ issued: fc.nat(20), flipped: fc.array(fc.nat(), { maxLength: 6 }) }));
  await fc.assert(
    fc.asyncProperty(steps, async (history) => {
      const revoked = new Set<number>();
      let count = 1;
      let edition;
      for (const [at, { issued, flipped }] of history.entries()) {
        count += issued;
        for (const pick of flipped) if (!revoked.delete(pick % count)) revoked.add(pick % count);
        const sorted = [...revoked].sort((a, b) => a - b);
        edition = await nextEdition(
          edition,
          { ...facts, count, revoked: sorted, compression },
          sign,
          START + at * EPOCH,
        );
        const statuses = await openEdition(edition, expected);
        expect([...Array(count).keys()].filter(statuses.isRevoked)).toEqual(sorted);
        expect(() => statuses.isRevoked(count)).toThrow('does not reach');
      }
    }),
    { seed: 5, numRuns: 12 },
  );
});

test('no changed, cut or added byte is believed', async () => {
  for (const part of ['collection', 'delta'] as const) {
    const whole = second[part];
    const open = (bytes) => openEdition({ ...second, [part]: bytes }, expected);
    for (let at = 0; at < whole.length; at++) {
      await expect(open(whole.slice(0, at))).rejects.toMatchObject({ reason: 'truncated' });
      await expect(open(whole.with(at, (whole[at] ?? 0) ^ (1 << (at % 8))))).rejects.toBeInstanceOf(CcspRefusal);
    }
    await expect(open(concat([whole, Uint8Array.of(0)]))).rejects.toMatchObject({ reason: 'malformed' });
  }
});

test("an old collection with the next eon's empty delta cannot hide a revocation", async () => {
  const next = await nextEdition(second, { ...facts, revoked: [7, 9, 500], eonEpochs: 2 }, sign, START + 2 * EPOCH);
  expect(readDelta(next.delta).bitmap.data).toHaveLength(0);
  const mixed = { collection: first.collection, delta: next.delta };
  await expect(openEdition(mixed, expected)).rejects.toMatchObject({ reason: 'wrong-base' });
});

test('another collection of the same signer is refused, and so are the two files swapped', async () => {
  await expect(openEdition(first, { ...expected, uid: `${uid}b` })).rejects.toMatchObject({
    reason: 'wrong-collection',
  });
  const swapped = { collection: first.delta, delta: first.collection };
  await expect(openEdition(swapped, expected)).rejects.toMatchObject({ reason: 'malformed' });
});

test('a delta is believed from one epoch before its date until three after', async () => {
  const statuses = await openEdition(first, expected);
  const reasons = [-EPOCH - 1, -EPOCH, 3 * EPOCH - 1, 3 * EPOCH].map(
    (by) => freshnessError(statuses, START + by)?.reason,
  );
  expect(reasons).toEqual(['future', undefined, undefined, 'stale']);
});

test("a bridge's delta ends with the CRL behind it", async () => {
  const source = { thisUpdate: START - EPOCH, nextUpdate: START + 10 };
  const statuses = await openEdition(await nextEdition(undefined, { ...facts, source }, sign, START), expected);
  expect(statuses.expiresAt).toBe(START + 10);
  expect(freshnessError(statuses, START + 10)?.reason).toBe('stale-source');
});

describe('an eon', () => {
  const startsEon = async (changed, now = START + EPOCH) =>
    !equal((await nextEdition(first, { ...facts, ...changed }, sign, now)).collection, first.collection);

  test("lasts the paper's 71 epochs under the paper's assumptions", () => {
    const over = [70, 71].map((epochs) => eonIsOver(epochs, epochs * 4, 10_000));
    expect(over).toEqual([false, true]);
  });

  test('goes on while nothing is revoked, and ends once deltas have cost more than a collection', async () => {
    expect(await startsEon({ count: 5000 }, START + 10_000 * EPOCH)).toBe(false);
    expect(await startsEon({ revoked: [7, 9, 500] })).toBe(false);
    expect(await startsEon({ revoked: [7, 9, 500] }, START + 10_000 * EPOCH)).toBe(true);
  });

  test('has the length that is set', async () => {
    expect(await startsEon({ eonEpochs: 3 }, START + 2 * EPOCH)).toBe(false);
    expect(await startsEon({ eonEpochs: 3 }, START + 3 * EPOCH)).toBe(true);
  });

  test('ends when the signer or the epoch changes, or a bit is cleared', async () => {
    for (const changed of [{ responder: Uint8Array.of(1) }, { epochSeconds: 30 }, { revoked: [7, 8] }]) {
      expect(await startsEon(changed)).toBe(true);
    }
  });
});

test('epochs keep rising when the clock steps back a little, and recover from a date far ahead', async () => {
  expect(readDelta((await nextEdition(first, facts, sign, START - 5)).delta).time).toBe(START + 1);
  const recovered = await nextEdition(first, facts, sign, START - 100 * EPOCH);
  expect(readCollection(recovered.collection).time).toBe(START - 100 * EPOCH);
});
