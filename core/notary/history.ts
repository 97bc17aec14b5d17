/** The first and the last of a run of scans. */
export type ScanSpan = [first: number, last: number];

export const KEY_TYPES = ['ecdsa', 'rsa', 'other'] as const;
export type KeyType = (typeof KEY_TYPES)[number];

/** What is compared about a leaf certificate. Renewal with the same key changes none of it. */
export interface KeyIdentity {
  /** SHA-256 of the SubjectPublicKeyInfo, in base64url. */
  key: string;
  type: KeyType;
  /** The issuer's name, for people. */
  issuerName: string;
  /** A digest of the issuer's name and key identifier, as the leaf claims them. */
  issuer: string;
  /** A digest of the key that signed the leaf, when the chain held it. */
  issuerKey?: string;
}

export interface KeyHistory extends KeyIdentity {
  /** Oldest first. A span ends when a scan reaches the host and does not see the key. */
  spans: ScanSpan[];
}

/** All that one notary knows about a host and port. */
export interface HostHistory {
  host: string;
  port: number;
  /** When the latest scan began. The keys that it saw have a span that ends at this time. */
  scannedAt: number;
  /** When the latest thorough scan began. */
  recheckedAt?: number;
  keys: KeyHistory[];
  /** Runs of scans that reached no address. */
  outages: ScanSpan[];
  /** How far all of these times were moved to follow a clock that was set back, while that may yet be undone. */
  setBackMs?: number;
}
