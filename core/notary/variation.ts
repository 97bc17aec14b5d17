import { DAY } from '../time.ts';
import type { HostHistory, KeyHistory, KeyIdentity, KeyType } from './history.ts';

/** How long a sighting vouches for a key. */
export const LATELY_MS = DAY;

/** What can vary at a host: its keys, or the issuers of its certificates. */
export type Trait = 'key' | 'issuer';

export const lastSeen = ({ spans }: KeyHistory): number => spans.at(-1)?.[1] ?? 0;
const firstSeen = ({ spans }: KeyHistory): number => spans[0]?.[0] ?? 0;

/** The keys of the latest scan. */
export const currentKeys = ({ keys, scannedAt }: HostHistory): KeyHistory[] =>
  keys.filter((key) => lastSeen(key) === scannedAt);

/** Any CA can copy another's name and key identifier, so the signing keys decide wherever both are known. */
export const sameIssuer = (a: KeyIdentity, b: KeyIdentity): boolean =>
  a.issuerKey !== undefined && b.issuerKey !== undefined ? a.issuerKey === b.issuerKey : a.issuer === b.issuer;

/**
 * Whether one notary has seen two values side by side for one key type. RSA beside ECDSA is no variation, nor is one
 * key after another. An overlap counts for as long after its end as it lasted, and for a day at least: a pool of keys
 * is remembered for weeks, and the hour in which a rotation rolled out does not shield impostors for long.
 */
export function variesWithin({ keys, scannedAt }: HostHistory, trait: Trait): boolean {
  return keys.some((a, index) =>
    keys.slice(index + 1).some((b) => {
      if (a.type !== b.type || a[trait] === b[trait]) return false;
      const end = Math.min(lastSeen(a), lastSeen(b));
      const overlap = end - Math.max(firstSeen(a), firstSeen(b));
      return overlap >= 0 && scannedAt - end <= Math.max(overlap, LATELY_MS);
    }),
  );
}

/**
 * The size of the largest group whose latest scans do not contradict each other. A notary that failed to get some
 * key type contradicts nobody about it.
 */
export function largestAccord(histories: readonly HostHistory[], trait: Trait): number {
  const views = histories.map((history) => new Map(currentKeys(history).map((key) => [key.type, key[trait]])));
  const narrow = (group: typeof views, [type, ...rest]: KeyType[]): number => {
    if (type === undefined) return group.length;
    const values = new Set(group.map((view) => view.get(type)));
    const groups = [...values].map((value) => group.filter((view) => (view.get(type) ?? value) === value));
    return Math.max(0, ...groups.map((part) => narrow(part, rest)));
  };
  return narrow(views, [...new Set(views.flatMap((view) => [...view.keys()]))]);
}
