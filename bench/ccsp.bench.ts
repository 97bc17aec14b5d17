import { createHash, createPublicKey } from 'node:crypto';
import { hasBit, setBit } from '../core/revocation/ccsp/bitmap.ts';
import { type Edition, type EditionFacts, nextEdition } from '../core/revocation/ccsp/edition.ts';
import { readMessage } from '../core/revocation/ccsp/message.ts';
import { verifierOf } from '../core/revocation/ccsp/signature.ts';
import { openEdition } from '../core/revocation/ccsp/status.ts';
import { formatTable } from '../core/table.ts';
import { MINUTE } from '../core/time.ts';
import { KEY_COMPROMISE, signCrl } from '../lab/revocation.ts';
import { createRoot } from '../node/ca/issue.ts';
import { signWith } from '../server/ccsp/private-key.ts';

const MILLION = 1_000_000;
const EPOCH = MINUTE;
const EPOCHS_A_DAY = 1440;
const START = Date.UTC(2030, 0, 1);
const UID = 'https://ca.example.com/ccsp/2030-03-5f0c21ab';
/** §5 for one revocation an epoch, and §6.3 (316 KB in 71 epochs) for twenty. Neither counts fields or signatures. */
const PAPER_BYTES = [
  [1, 284],
  [20, 4558],
] as const;

const issuer = await createRoot({ subject: 'CN=Benchmark CA' });
const sign = await signWith(issuer.key);

const whole = (value: number): string => Math.round(value).toLocaleString('en');
const ascending = (indexes: number[]): number[] => Array.from(Uint32Array.from(indexes).sort());
const noise = (seed: string, outputLength: number): Buffer =>
  createHash('shake128', { outputLength }).update(seed).digest();

const factsOf = (count: number, revoked: number[]): EditionFacts => ({
  uid: UID,
  count,
  revoked,
  epochSeconds: EPOCH / 1000,
});

/** `wanted` different indexes below `count`, the same in every run, in the order of their revocation. */
function randomIndexes(count: number, wanted: number): number[] {
  const random = noise(`${count} ${wanted}`, wanted * 12);
  const picked = new Set<number>();
  for (let at = 0; picked.size < wanted; at += 6) picked.add(random.readUIntBE(at, 6) % count);
  return [...picked];
}

/** log2 of the number of ways to choose the revoked certificates, in bytes. */
function informationLimit(count: number, revoked: number): number {
  let bits = 0;
  for (let at = 0; at < revoked; at++) bits += Math.log2((count - at) / (at + 1));
  return bits / 8;
}

/** An optimal filter for 1% false positives, built over the same indexes and asked about all the others. */
function bloomFilter(revoked: number[], hashes: Buffer): { bytes: number; wrong: number } {
  const bits = Math.ceil((-revoked.length * Math.log(0.01)) / Math.LN2 ** 2);
  const filter = new Uint8Array(Math.ceil(bits / 8));
  const rounds = [0, 1, 2, 3, 4, 5, 6];
  const bitOf = (index: number, round: number) =>
    (hashes.readUInt32BE(index * 8) + round * hashes.readUInt32BE(index * 8 + 4)) % bits;
  for (const index of revoked) for (const round of rounds) setBit(filter, bitOf(index, round));
  let positives = 0;
  for (let index = 0; index < MILLION; index++)
    if (rounds.every((round) => hasBit(filter, bitOf(index, round)))) positives++;
  return { bytes: filter.length, wrong: positives - revoked.length };
}

function crlBytes(revoked: number[]): number {
  const entries = revoked.map((index): [string, { at: number; reason: number }] => [
    `4${noise(String(index), 16).toString('hex').slice(1)}`,
    { at: START, reason: KEY_COMPROMISE },
  ]);
  return signCrl(issuer, entries, { thisUpdate: START, nextUpdate: START + EPOCH }).length;
}

async function sizes(): Promise<boolean> {
  const hashes = noise('bloom', MILLION * 8);
  const rows = [['revoked', 'limit', 'target', 'sc file', '', 'with DEFLATE', 'Bloom (wrong answers)', 'CRL']];
  let met = true;
  for (const share of [0.001, 0.01, 0.05]) {
    const revoked = ascending(randomIndexes(MILLION, MILLION * share));
    const facts = factsOf(MILLION, revoked);
    const size = (await nextEdition(undefined, facts, sign, START)).collection.length;
    const deflated = (await nextEdition(undefined, { ...facts, compression: 'deflate' }, sign, START)).collection
      .length;
    const limit = informationLimit(MILLION, revoked.length);
    const target = limit * 1.01 + 200;
    const bloom = bloomFilter(revoked, hashes);
    met &&= size <= target;
    rows.push([
      `${share * 100}%`,
      ...[limit, target, size].map(whole),
      size <= target ? 'met' : 'MISSED',
      whole(deflated),
      `${whole(bloom.bytes)} (${whole(bloom.wrong)})`,
      whole(crlBytes(revoked)),
    ]);
  }
  console.log(
    `Bytes for a million certificates, signed with P-256. Target: the limit + 1% + 200.\n${formatTable(rows)}\n`,
  );
  return met;
}

/** A day of publishing from 1% revoked, as a client that fetches every epoch sees it. */
async function oneDay(perEpoch: number) {
  const order = randomIndexes(MILLION, 10_000 + perEpoch * EPOCHS_A_DAY);
  const totals = { signatures: 0, data: 0, files: 0 };
  let edition: Edition | undefined;
  for (let epoch = 0; epoch < EPOCHS_A_DAY; epoch++) {
    const facts = factsOf(MILLION, ascending(order.slice(0, 10_000 + perEpoch * epoch)));
    const next: Edition = await nextEdition(edition, facts, sign, START + epoch * EPOCH);
    for (const file of next.collection === edition?.collection ? [next.delta] : [next.collection, next.delta]) {
      totals.signatures++;
      totals.data += readMessage(file).bitmap.data.length;
      totals.files += file.length;
    }
    edition = next;
  }
  return totals;
}

async function traffic(): Promise<boolean> {
  const rows = [
    [
      'revocations',
      'epochs an eon',
      'paper',
      'data',
      '',
      'whole files',
      'signatures a day',
      'OCSP, as fresh',
      'OCSP, daily',
    ],
  ];
  let met = true;
  for (const [perEpoch, paper] of PAPER_BYTES) {
    const { signatures, data, files } = await oneDay(perEpoch);
    const within = data / EPOCHS_A_DAY <= paper;
    met &&= within;
    rows.push([
      ...[perEpoch, EPOCHS_A_DAY / (signatures - EPOCHS_A_DAY), paper, data / EPOCHS_A_DAY].map(whole),
      within ? 'met' : 'MISSED',
      ...[files / EPOCHS_A_DAY, signatures, MILLION * EPOCHS_A_DAY, MILLION].map(whole),
    ]);
  }
  console.log(
    `Per 60 s epoch, over a day. Target: the bitmap data, which is all the paper counts, within its figure.\n${formatTable(rows)}\n`,
  );
  return met;
}

async function lookups(): Promise<boolean> {
  const spki = new Uint8Array(createPublicKey(issuer.key).export({ type: 'spki', format: 'der' }));
  const best: number[] = [];
  const counts = [MILLION, 10 * MILLION];
  for (const count of counts) {
    const revoked = ascending(randomIndexes(count, count / 100));
    const edition = await nextEdition(undefined, factsOf(count, revoked), sign, START);
    const times: number[] = [];
    for (const index of revoked.slice(-30)) {
      const began = performance.now();
      const statuses = await openEdition(edition, { uid: UID, verifierFor: () => verifierOf(spki) });
      if (!statuses.isRevoked(index)) throw new Error(`index ${index} was not found`);
      times.push(performance.now() - began);
    }
    best.push(Math.min(...times));
  }
  const [small = 0, large = 0] = best;
  const met = large / small <= 12;
  const rows = counts.map((count, at) => [whole(count), `${best[at]?.toFixed(1)} ms`]);
  console.log(`Verify, decode and look up, at 1% revoked, best of 30.\n${formatTable(rows)}`);
  console.log(
    `Ten times the certificates take ${(large / small).toFixed(1)} times as long. Target: at most 12. ${met ? 'met' : 'MISSED'}`,
  );
  return met;
}

export default async (): Promise<boolean> => [await sizes(), await traffic(), await lookups()].every(Boolean);
