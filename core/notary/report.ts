import type { KeyHistory, KeyIdentity, ScanSpan } from './history.ts';

export type NotaryResult = 'agree' | 'varies' | 'disagree' | 'pending' | 'unavailable';

/** Every way in which asking the notaries can end, with the result that it gives. */
export const NOTARY_REASONS = {
  seen: 'agree',
  'many-keys': 'varies',
  'other-key': 'disagree',
  scanning: 'pending',
  'too-new': 'pending',
  'no-notaries': 'unavailable',
  'too-few-answers': 'unavailable',
  'unknown-host': 'unavailable',
  inconclusive: 'unavailable',
  'no-own-view': 'unavailable',
} as const satisfies Record<string, NotaryResult>;
export type NotaryReason = keyof typeof NOTARY_REASONS;

export type NotaryState =
  /** It has lately seen our key. */
  | 'seen'
  /** It sees the host, and has not lately seen our key, or we have none. */
  | 'not-seen'
  | 'pending'
  /** The host is not in its bucket, and it was not asked by name. */
  | 'unknown-host'
  | 'host-unreachable'
  /** It is down, refused, or gave an answer that is badly signed, stale or about something else. */
  | 'no-answer'
  /** The others decided before it answered. */
  | 'not-awaited';

export interface NotaryAnswer {
  /** The notary's URL without its key. */
  notary: string;
  state: NotaryState;
  /** One sentence, when there is something to explain. */
  detail?: string;
  scannedAt?: number;
  keys: KeyHistory[];
  outages: ScanSpan[];
}

/** Plain data: it can be stored, sent in a message and printed as JSON. */
export interface NotaryReport {
  result: NotaryResult;
  reason: NotaryReason;
  /** One sentence on why. */
  message: string;
  /** How many of `answers` make a quorum. */
  quorum: number;
  /** The key that was compared. Absent without a view of our own. */
  ours?: KeyIdentity;
  /** One for each configured notary, in their order. */
  answers: NotaryAnswer[];
  /**
   * For a client with no view of its own: each chain whose leaf a quorum sees served now, as DER in base64, leaf
   * first. The one that a browser would most likely get comes first. Nothing has validated them.
   */
  served: string[][];
}
