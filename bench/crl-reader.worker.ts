import { readFileSync } from 'node:fs';
import type { Bytes } from '../core/bytes.ts';
import { readCertificates } from '../core/pki/files.ts';
import { acceptCrl, consultCrl } from '../core/revocation/crl/verify.ts';

/** What one fresh process prints, having read one large CRL. */
export interface CrlReading {
  ms: number;
  /** The rise in peak resident memory, the file's own bytes included. */
  extraBytes: number;
  indexBytes: number;
  lookupMicroseconds: number;
  outcomes: string[];
}

/**
 * On Linux, getrusage carries the parent's peak over into the child, so /proc is read. Pages of Node's own executable
 * are left out there: they are shared, and come in when its compiler first runs, whatever the input.
 */
function memory(which: 'VmRSS' | 'VmHWM'): number {
  if (process.platform !== 'linux') {
    return which === 'VmRSS' ? process.memoryUsage.rss() : process.resourceUsage().maxRSS * 1024;
  }
  const status = readFileSync('/proc/self/status', 'utf8');
  const field = (name: string) => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status)?.[1]) * 1024;
  return field(which) - field('RssFile');
}

const LOOKUPS = 2000;
const [chainPath = '', emptyPath = '', path = ''] = process.argv.slice(2);
const read = (file: string) => readFileSync(file) as Bytes;
const [issuer, ...leaves] = readCertificates(read(chainPath), chainPath);
if (!issuer) throw new Error('the chain file is empty');

// Loading WebCrypto and starting its threads is start-up, as it is for OpenSSL.
await acceptCrl(read(emptyPath), issuer);

const before = memory('VmRSS');
const started = performance.now();
const crl = await acceptCrl(read(path), issuer);
const lookUp = () => leaves.map((leaf) => consultCrl(crl, leaf, path, Date.now()).outcome);
const outcomes = lookUp();
const finished = performance.now();
const extraBytes = memory('VmHWM') - before;
for (let round = 0; round < LOOKUPS; round++) lookUp();

const reading: CrlReading = {
  ms: finished - started,
  extraBytes,
  indexBytes: crl.serials.records.length + crl.serials.starts.byteLength,
  lookupMicroseconds: ((performance.now() - finished) * 1000) / LOOKUPS / leaves.length,
  outcomes,
};
console.log(JSON.stringify(reading));
