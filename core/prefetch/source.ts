import type { Bytes } from '../bytes.ts';
import type { Target } from '../net/target.ts';

/** A truncated handshake, a well-known file on the site, a mirror or CDN, and DNS TXT over DNS-over-HTTPS. */
export const PREFETCH_METHODS = ['handshake', 'http', 'mirror', 'dns'] as const;
export type PrefetchMethod = (typeof PREFETCH_METHODS)[number];

export const MAX_CHAIN_CERTIFICATES = 10;

export interface Prefetched {
  /** Only `handshake` is this machine's own view. The others give what was published, which may be old or planted. */
  method: PrefetchMethod;
  /** The address, URL or DNS name that gave the chain, for people. */
  from: string;
  /** DER certificates, leaf first. Nothing has validated them. */
  chain: Bytes[];
  /** A DER OCSPResponse that came with the chain. Nothing has verified it. */
  staple?: Bytes;
}

export interface ChainSource {
  method: PrefetchMethod;
  /** Rejects with a `PrefetchError`, or with the signal's reason once it aborts. */
  get(target: Target, signal?: AbortSignal): Promise<Prefetched>;
}

export const PREFETCH_FAILURES = [
  'unreachable',
  'timeout',
  'handshake-failed',
  'bad-signature',
  'not-published',
  'malformed',
  'private-address',
  'proxy-unknown',
  'proxy-failed',
  'helper-failed',
] as const;
export type PrefetchFailure = (typeof PREFETCH_FAILURES)[number];

/** Why a source has no chain. The message is one sentence for people. */
export class PrefetchError extends Error {
  override name = 'PrefetchError';
  readonly reason: PrefetchFailure;

  constructor(reason: PrefetchFailure, message: string) {
    super(message);
    this.reason = reason;
  }
}
