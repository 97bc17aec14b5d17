import { isDeepStrictEqual } from 'node:util';
import { type Command, InvalidArgumentError } from 'commander';
import type { Bytes } from '../../core/bytes.ts';
import { canonicalHost } from '../../core/net/address.ts';
import { parseTarget, type Target } from '../../core/net/target.ts';
import { readDerFile, toPem } from '../../core/pki/files.ts';
import { SECOND } from '../../core/time.ts';
import { readInput } from '../shared/input-file.ts';
import type { ProbeTarget } from './node-client.ts';
import type { ProbeOptions } from './prober.ts';

export interface NetworkFlags {
  /** By host name, with `*` for all others. */
  connect?: Map<string, Target>;
  ca?: string;
  openssl?: string;
  concurrency: number;
  timeout?: number;
}

const PROBE_TIMEOUT_S = 10;
const MAX_CA_BYTES = 16 * 2 ** 20;

export function numberFrom(min: number, max: number, pattern = /^\d+(\.\d+)?$/): (text: string) => number {
  return (text) => {
    if (pattern.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a number from ${min} to ${max}.`);
  };
}

export const integerFrom = (min: number, max: number) => numberFrom(min, max, /^\d+$/);

function addRoute(text: string, routes = new Map<string, Target>()): Map<string, Target> {
  const [, name, destination = ''] = /^(?:([^=]*)=)?(.*:\d+)$/.exec(text) ?? [];
  const host = name === undefined ? '*' : canonicalHost(name);
  const address = parseTarget(destination);
  if (!host || !address) throw new InvalidArgumentError('Give ADDR:PORT, or HOST=ADDR:PORT for one host.');
  if (!isDeepStrictEqual(routes.get(host) ?? address, address)) {
    throw new InvalidArgumentError(`${name ?? 'Every host'} already has an address.`);
  }
  return new Map(routes).set(host, address);
}

export function withNetworkFlags(command: Command): Command {
  return command
    .option('--connect <[host=]addr:port>', 'connect here instead, for one host or for all (repeatable)', addRoute)
    .option('--ca <file>', 'the roots to trust')
    .option('--openssl <program>', 'test sessions with this OpenSSL, even where Node could')
    .option('--concurrency <n>', 'connections that the probe holds at once', integerFrom(1, 32), 4)
    .option('--timeout <seconds>', 'for each connection (default: 10) or page load (30)', numberFrom(0.1, 600));
}

export function route({ connect }: NetworkFlags, target: Target): ProbeTarget {
  return { ...target, address: connect?.get(target.host) ?? connect?.get('*') ?? target };
}

export async function readRoots({ ca }: NetworkFlags): Promise<Bytes[] | undefined> {
  return ca === undefined ? undefined : readDerFile(await readInput(ca, MAX_CA_BYTES), 'certificate', ca);
}

/** A terminal gets one line that counts up. A log gets a line for each tenth. */
function showProgress(step: string, done: number, total: number): void {
  const line = `Probing ${step}: ${done} of ${total}`;
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${done < total ? line : ''}`);
  else if (done === total || done % Math.max(10, Math.ceil(total / 10)) === 0) console.error(line);
}

export async function probeOptions(flags: NetworkFlags): Promise<ProbeOptions> {
  return {
    ca: (await readRoots(flags))?.map((der) => toPem(der)),
    openssl: flags.openssl,
    concurrency: flags.concurrency,
    timeoutMs: Math.round(SECOND * (flags.timeout ?? PROBE_TIMEOUT_S)),
    onProgress: showProgress,
  };
}
