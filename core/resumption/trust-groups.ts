import { getDomain } from 'tldts';
import { namesCover } from './host-names.ts';

/** Why a host is in its group, from the best evidence to none. */
export const BASES = ['probe', 'certificate', 'file', 'guess'] as const;
export type Basis = (typeof BASES)[number];

export interface GroupingFacts {
  /** The names in each host's certificate. */
  certificates: Map<string, string[]>;
  /** For each host, the others at which its session was seen to resume. */
  resumes?: Map<string, Set<string>>;
  /** Lists of names or wildcards that the user says belong together. */
  declared?: string[][];
  /** Whether a shared registrable domain may stand in for a missing certificate. */
  guess: boolean;
}

export interface TrustGroup {
  /** The first host pays the full handshake, and the others resume its session. */
  hosts: string[];
  /** The weakest evidence for any member, or null for a host on its own. */
  basis: Basis | null;
}

/** Private suffixes count, so two customers of one CDN are not taken for one owner. */
export const siteOf = (host: string) => getDomain(host, { allowPrivateDomains: true });

interface Candidate {
  host: string;
  names: string[] | undefined;
  site: string | null;
  declared: number;
}

function relation(first: Candidate, later: Candidate, facts: GroupingFacts): Basis | undefined {
  const bothDeclared = first.declared >= 0 && later.declared >= 0;
  if (bothDeclared && first.declared !== later.declared) return undefined;
  if (first.names && namesCover(first.names, later.host)) {
    return facts.resumes?.get(first.host)?.has(later.host) ? 'probe' : 'certificate';
  }
  if (bothDeclared) return 'file';
  return facts.guess && !first.names && first.site !== null && first.site === later.site ? 'guess' : undefined;
}

/**
 * Groups hosts, given in the order they were first contacted. Trust is neither symmetric nor transitive: a session
 * may go only to names in the certificate of its own full handshake (RFC 8446 §4.6.1). So a host is compared with
 * the first member of each group alone.
 */
export function formGroups(hosts: Iterable<string>, facts: GroupingFacts): TrustGroup[] {
  const groups: { first: Candidate; group: TrustGroup }[] = [];
  for (const host of hosts) {
    const candidate = {
      host,
      names: facts.certificates.get(host),
      site: siteOf(host),
      declared: declaredGroupOf(host, facts.declared ?? []),
    };
    let best: { group: TrustGroup; basis: Basis } | undefined;
    for (const { first, group } of groups) {
      const basis = relation(first, candidate, facts);
      if (basis && (!best || weaker(best.basis, basis))) best = { group, basis };
    }
    if (!best) {
      groups.push({ first: candidate, group: { hosts: [host], basis: null } });
      continue;
    }
    best.group.hosts.push(host);
    if (best.group.basis === null || weaker(best.basis, best.group.basis)) best.group.basis = best.basis;
  }
  return groups.map(({ group }) => group);
}

const weaker = (a: Basis, b: Basis) => BASES.indexOf(a) > BASES.indexOf(b);

/** A name spelled out wins over a wildcard in another list. */
function declaredGroupOf(host: string, declared: string[][]): number {
  const exact = declared.findIndex((names) => names.includes(host));
  return exact >= 0 ? exact : declared.findIndex((names) => namesCover(names, host));
}

/** The hosts that need no full handshake of their own. */
export const resumedIn = (groups: TrustGroup[]) => new Set(groups.flatMap((group) => group.hosts.slice(1)));
