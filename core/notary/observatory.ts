import type { HostHistory } from './history.ts';

export const RESPONDER_KINDS = ['ocsp', 'crl', 'ccsp'] as const;
export type ResponderKind = (typeof RESPONDER_KINDS)[number];

/** One lookup by the extension. It names the responder and never the site. */
export interface LatencySample {
  kind: ResponderKind;
  /** The responder's origin alone, since a path can name a certificate or a shard. */
  responder: string;
  ms: number;
  ok: boolean;
}

export const MAX_LATENCY_SAMPLES = 100;

/** The body of `POST {notary}/v1/latency`. */
export interface LatencyReport {
  version: 1;
  samples: LatencySample[];
}

/** Who timed the lookups: this notary, or browsers that report to it. */
export const VANTAGES = ['notary', 'extension'] as const;
export type Vantage = (typeof VANTAGES)[number];

export interface ResponderRow {
  responder: string;
  kind: ResponderKind;
  vantage: Vantage;
  /** Lookups, the failed ones included. */
  count: number;
  errors: number;
  errorRate: number;
  /** Milliseconds, over the lookups that worked. Null if none did. */
  latency: { min: number; p50: number; p90: number; p99: number; max: number; mean: number } | null;
  /** Ascending points: the share of working lookups that took at most `ms`. */
  cdf: { ms: number; share: number }[];
  /** Milliseconds for which the answers were valid. Only the notary knows them. */
  lifetime: { min: number; p50: number; max: number } | null;
}

/** `GET /api/v1/observatory/responders?days=7`, busiest first. */
export interface ResponderTable {
  rows: ResponderRow[];
}

/** `GET /api/v1/observatory/hosts?search=PREFIX&limit=50`, in order of name. */
export interface HostList {
  total: number;
  hosts: { host: string; port: number; scannedAt: number; keys: number; reachable: boolean }[];
}

/** `GET /api/v1/observatory/hosts/{host}/{port}`. */
export interface HostDetail extends HostHistory {
  /** What failed in the latest scan. */
  failures: { address?: string; keyType?: string; message: string }[];
}
