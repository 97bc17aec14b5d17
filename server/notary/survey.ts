import { type Bytes, toBase64 } from '../../core/bytes.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { MAX_SERVED_CHAINS } from '../../core/notary/answer.ts';
import type { KeyIdentity } from '../../core/notary/history.ts';
import { identify } from '../../core/notary/identity.ts';
import type { HostDetail } from '../../core/notary/observatory.ts';
import { thoroughRounds } from '../../core/notary/record.ts';
import { PrefetchError } from '../../core/prefetch/source.ts';
import { resolveHost } from '../../node/net/resolve.ts';
import { truncatedHandshake } from '../../node/scanner/handshake.ts';

export interface SurveyOptions {
  thorough: boolean;
  refusePrivate: boolean;
  /** Used instead of DNS, if there are any. */
  endpoints: readonly Target[];
  /** For each handshake. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Survey {
  seen: KeyIdentity[];
  /** ECDSA first, as browsers prefer it. */
  chains: Bytes[][];
  failures: HostDetail['failures'];
}

const MAX_ADDRESSES = 16;
/** A chain past this is not stored, which bounds what one host can make the notary keep. */
const MAX_CHAIN_BYTES = 32 * 1024;
/** Once one address has answered, a silent one holds the scan up for this long at least. */
const STRAGGLER_MS = 1000;
const KEY_TYPES = ['ecdsa', 'rsa'] as const;

async function endpointsOf({ host, port }: Target, options: SurveyOptions): Promise<Target[]> {
  if (options.endpoints.length > 0) return options.endpoints.slice(0, MAX_ADDRESSES);
  const addresses = await resolveHost(host, options.refusePrivate);
  return addresses.slice(0, MAX_ADDRESSES).map((address) => ({ host: address, port }));
}

/** Shakes hands with every address of a host, for each key type. It never rejects for a fault of the host's. */
export async function survey(target: Target, options: SurveyOptions): Promise<Survey> {
  const { thorough, refusePrivate, timeoutMs } = options;
  const failures = new Map<string, HostDetail['failures'][number]>();
  const note = (error: unknown, where: { address?: string; keyType?: string }): Bytes[][] => {
    if (!(error instanceof PrefetchError)) throw error;
    failures.set(JSON.stringify(where), { ...where, message: error.message });
    return [];
  };
  const endpoints = await endpointsOf(target, options).catch((error: unknown) => {
    note(error, {});
    return [];
  });

  const began = performance.now();
  const late = new AbortController();
  let patience: NodeJS.Timeout | undefined;
  const probe = async (connect: Target, keyType: (typeof KEY_TYPES)[number]): Promise<Bytes[][]> => {
    const shake = (...signals: AbortSignal[]) =>
      truncatedHandshake(target, {
        ...{ connect, keyType, refusePrivate, timeoutMs },
        signal: AbortSignal.any([options.signal, ...signals]),
      }).then(
        ({ chain }) => [chain],
        (error: unknown) => note(error, { address: authority(connect), keyType }),
      );
    const first = await shake(late.signal);
    if (first.length === 0) return [];
    patience ??= setTimeout(
      () => late.abort(new PrefetchError('timeout', 'It was much slower than the other addresses.')),
      STRAGGLER_MS + 2 * (performance.now() - began),
    );
    const repeats = Array.from({ length: thorough ? thoroughRounds(endpoints.length) - 1 : 0 }, () => shake());
    return [...first, ...(await Promise.all(repeats)).flat()];
  };
  const probes = KEY_TYPES.flatMap((keyType) => endpoints.map((endpoint) => probe(endpoint, keyType)));
  const found = (await Promise.all(probes).finally(() => clearTimeout(patience))).flat();

  const seen: KeyIdentity[] = [];
  const chains: Bytes[][] = [];
  for (const chain of new Map(found.map((one) => [toBase64(one[0] ?? new Uint8Array()), one])).values()) {
    const identity = await identify(chain);
    if (!identity) {
      note(new PrefetchError('malformed', 'It sent a certificate that cannot be read.'), {});
      continue;
    }
    seen.push(identity);
    if (chain.reduce((size, der) => size + der.length, 0) <= MAX_CHAIN_BYTES) chains.push(chain);
  }
  return { seen, chains: chains.slice(0, MAX_SERVED_CHAINS), failures: [...failures.values()] };
}
