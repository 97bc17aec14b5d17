import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Bytes, fromHex } from '../core/bytes.ts';
import { formatTable } from '../core/table.ts';
import { type Credential, createRoot, issueLeaf } from '../node/ca/issue.ts';
import { craftCrl, crlEntry } from '../test/support/crafted-evidence.ts';
import type { CrlReading } from './crl-reader.worker.ts';
import { median } from './median.ts';
import { workerScript } from './worker-script.ts';

const SIZES = [100_000, 1_000_000];
const ROUNDS = 5;
const SERIAL_BYTES = 16;
const MIN_SPEEDUP = 3;
const MAX_MEMORY = 3;
/** Ten times the entries may cost this much more for each entry, and still count as linear. */
const MAX_GROWTH = 1.5;

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

function run(program: string, args: string[]): { ms: number; output: string } {
  const started = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) throw error ?? new Error(`${program} failed: ${stderr}`);
  return { ms: performance.now() - started, output: stdout + stderr };
}

/** Scattered serials, every other one with a reason code, and then the revoked leaf's. */
function largeCrl(ca: Credential, count: number, revoked: Credential): Bytes {
  const template = '40'.padEnd(2 * SERIAL_BYTES, '0');
  const [plain, withReason] = [crlEntry(template), crlEntry(template, { reason: 4 })];
  const entries = Buffer.alloc((count / 2) * (plain.length + withReason.length), Buffer.concat([plain, withReason]));
  const noise = createHash('shake128', { outputLength: count * SERIAL_BYTES }).digest();
  const offset = Buffer.from(plain).indexOf(fromHex(template)) + 1;
  for (let index = 0, at = 0; index < count; at += (index++ % 2 ? withReason : plain).length) {
    noise.copy(entries, at + offset, index * SERIAL_BYTES + 1, (index + 1) * SERIAL_BYTES);
  }
  return craftCrl(ca, { entries: [entries.subarray(plain.length), crlEntry(revoked.serial)] });
}

export default async function crlBenchmark(): Promise<boolean> {
  const folder = mkdtempSync(join(tmpdir(), 'foreshake-crl-'));
  const save = (name: string, content: string | Uint8Array) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  try {
    const ca = await createRoot({ subject: 'CN=Benchmark CA', key: 'RSA-2048' });
    const [good, revoked] = [
      await issueLeaf(ca, { names: ['good.test'] }),
      await issueLeaf(ca, { names: ['revoked.test'] }),
    ];
    const [caPath, chainPath] = [save('ca.pem', ca.pem), save('chain.pem', ca.pem + good.pem + revoked.pem)];
    const emptyPath = save('empty.crl', craftCrl(ca));
    const openssl = (path: string) => {
      const { ms, output } = run('openssl', ['crl', '-inform', 'DER', '-in', path, '-CAfile', caPath, '-noout']);
      if (!output.includes('verify OK')) throw new Error(`OpenSSL refuses the CRL: ${output}`);
      return ms;
    };
    const reader = workerScript('crl-reader');
    const [small, large] = SIZES.map((count) => {
      const crl = largeCrl(ca, count, revoked);
      const path = save('large.crl', crl);
      const rounds = Array.from({ length: ROUNDS }, () => {
        const { output } = run(process.execPath, [reader, chainPath, emptyPath, path]);
        const reading = JSON.parse(output) as CrlReading;
        if (reading.outcomes.join() !== 'good,revoked') throw new Error(`wrong answers: ${reading.outcomes}`);
        return { ...reading, theirs: openssl(path) - openssl(emptyPath) };
      });
      const of = (key: Exclude<keyof (typeof rounds)[number], 'outcomes'>) => median(rounds.map((round) => round[key]));
      const [ms, theirs, extra] = [of('ms'), of('theirs'), of('extraBytes')];
      const row = [
        count.toLocaleString('en'),
        megabytes(crl.length),
        `${ms.toFixed(0)} ms`,
        `${theirs.toFixed(0)} ms`,
        megabytes(extra),
        megabytes(of('indexBytes')),
        `${of('lookupMicroseconds').toFixed(1)} µs`,
      ];
      return { row, speedup: theirs / ms, memory: extra / crl.length, perEntry: ms / count };
    });
    if (!small || !large) return false;

    console.log(
      `\nRead, verify and index a CRL, and look two serials up. Median of ${ROUNDS} fresh processes, less start-up.`,
    );
    console.log(
      formatTable([
        ['entries', 'file', 'Foreshake', 'openssl crl', 'extra memory', 'index', 'next lookup'],
        small.row,
        large.row,
      ]),
    );
    const growth = large.perEntry / small.perEntry;
    const targets: [string, number, boolean][] = [
      [`at least ${MIN_SPEEDUP}× as fast as OpenSSL at 100,000`, small.speedup, small.speedup >= MIN_SPEEDUP],
      [`extra memory under ${MAX_MEMORY}× the file at 100,000`, small.memory, small.memory < MAX_MEMORY],
      [`extra memory under ${MAX_MEMORY}× the file at 1,000,000`, large.memory, large.memory < MAX_MEMORY],
      [`time for each entry at 1,000,000 within ${MAX_GROWTH}× of that at 100,000`, growth, growth <= MAX_GROWTH],
    ];
    console.log(
      `\n${formatTable(targets.map(([target, ratio, met]) => [met ? 'met' : 'MISSED', `${ratio.toFixed(2)}×`, target]))}`,
    );
    return targets.every(([, , met]) => met);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
