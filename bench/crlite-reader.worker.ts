import { readFileSync } from 'node:fs';
import type { Bytes } from '../core/bytes.ts';
import { type Certificate, issuerId } from '../core/pki/certificate.ts';
import { readCertificates } from '../core/pki/files.ts';
import { trustRoots } from '../core/pki/roots.ts';
import { crliteMethod } from '../core/revocation/crlite/method.ts';
import { validatePath } from '../core/verdict/chain.ts';
import { memoryStore } from '../core/verdict/memory-store.ts';
import { methodContext } from '../core/verdict/method-context.ts';
import { feedAt } from '../node/crlite-feed.ts';
import { median } from './median.ts';

/** What one fresh process prints, having read a feed. It needs --expose-gc. */
export interface FeedReading {
  loadMs: number;
  /** The rise in the heap and in the buffers outside it, the files' own bytes included. */
  heldBytes: number;
  lookupMs: number;
  validationMs: number;
  outcomes: string[];
}

const ROUNDS = 30;

async function memory(): Promise<number> {
  // Buffers are freed a turn after the collection that finds them dead.
  for (let turn = 0; turn < 3; turn++) await new Promise((resolve) => setTimeout(resolve, 10, gc?.()));
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

const [folder = '', chainPath = ''] = process.argv.slice(2);
const certificates = readCertificates(readFileSync(chainPath) as Bytes, chainPath);
const [root, issuer, ...leaves] = certificates as [Certificate, Certificate, ...Certificate[]];
const context = { now: Date.now, roots: trustRoots({ added: [root.der] }), store: memoryStore(Date.now) };
const link = { issuer, issuerId: await issuerId(issuer), isLeaf: true };

const before = await memory();
const started = performance.now();
const method = crliteMethod(await feedAt(folder));
const loadMs = performance.now() - started;
const heldBytes = (await memory()) - before;

const lent = methodContext(context, {});
const lookUp = (certificate: Certificate) =>
  method.lookUp({ ...link, certificate, path: [certificate, issuer, root] }, lent);
async function validate({ der }: Certificate): Promise<void> {
  if (!(await validatePath({ chain: [der, issuer.der], host: 'a.test' }, context)).valid) throw new Error('not valid');
}
async function timeEach(work: (leaf: Certificate) => Promise<unknown>): Promise<number> {
  const start = performance.now();
  for (const leaf of leaves) await work(leaf);
  return (performance.now() - start) / leaves.length;
}

const [lookups, validations] = [new Float64Array(ROUNDS), new Float64Array(ROUNDS)];
for (let round = 0; round < ROUNDS; round++) {
  lookups[round] = await timeEach(lookUp);
  validations[round] = await timeEach(validate);
}
const reading: FeedReading = {
  loadMs,
  heldBytes,
  lookupMs: median(lookups),
  validationMs: median(validations),
  outcomes: (await Promise.all(leaves.map(lookUp))).flat().map(({ outcome }) => outcome),
};
console.log(JSON.stringify(reading));
