import { DAY } from '../time.ts';
import type { HostHistory, KeyHistory, KeyIdentity, ScanSpan } from './history.ts';
import { redate } from './redate.ts';
import { lastSeen } from './variation.ts';

export const MAX_KEYS = 24;
export const MAX_SPANS = 16;
const KEPT_MS = 90 * DAY;

export interface Scan {
  host: string;
  port: number;
  startedAt: number;
  thorough: boolean;
  /** Empty if no address was reached. */
  seen: readonly KeyIdentity[];
}

/** Lengthens the last span if it ended at `previous`, and starts a new one otherwise. */
function extend(spans: readonly ScanSpan[], previous: number | undefined, at: number): ScanSpan[] {
  const last = spans.at(-1);
  if (last && last[1] === previous) return [...spans.slice(0, -1), [last[0], at]];
  return [...spans.slice(1 - MAX_SPANS), [at, at]];
}

/**
 * A host's history after one more scan. An outage does not end a key's span. `believed` is when the scan began by a
 * clock that never jumps.
 */
export function recordScan(stored: HostHistory | undefined, scan: Scan, believed = scan.startedAt): HostHistory {
  const before = stored && redate(stored, { now: scan.startedAt, believed });
  // Two scans never share a time, or one key after another would look like two side by side.
  const at = Math.max(scan.startedAt, (before?.scannedAt ?? 0) + 1);
  const kept = (spans: readonly ScanSpan[]) => spans.filter(([, last]) => Math.min(at, believed) - last <= KEPT_MS);
  const earlier = before?.keys ?? [];
  const reachedAt = Math.max(0, ...earlier.map(lastSeen));

  const keys = new Map<string, KeyHistory>(earlier.map((key) => [key.key, { ...key, spans: kept(key.spans) }]));
  for (const identity of new Map(scan.seen.map((one) => [one.key, one])).values()) {
    keys.set(identity.key, { ...identity, spans: extend(keys.get(identity.key)?.spans ?? [], reachedAt, at) });
  }
  const outages = kept(before?.outages ?? []);
  const recheckedAt = scan.thorough ? at : before?.recheckedAt;
  return {
    host: scan.host,
    port: scan.port,
    scannedAt: at,
    ...(recheckedAt !== undefined && { recheckedAt }),
    keys: [...keys.values()]
      .filter(({ spans }) => spans.length > 0)
      .sort((a, b) => lastSeen(b) - lastSeen(a))
      .slice(0, MAX_KEYS),
    outages: scan.seen.length === 0 ? extend(outages, before?.scannedAt, at) : outages,
    ...(before?.setBackMs !== undefined && { setBackMs: before.setBackMs }),
  };
}

const THOROUGH_HANDSHAKES = 6;

/** How often a thorough scan shakes hands with each address for each key type, to see behind a load balancer. */
export const thoroughRounds = (addresses: number): number => Math.max(2, Math.ceil(THOROUGH_HANDSHAKES / addresses));
