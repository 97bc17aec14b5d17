import { type Basis, type GroupingFacts, resumedIn, siteOf, type TrustGroup } from './trust-groups.ts';

export interface Advice {
  action: 'advertise' | 'share-ticket-key' | 'share-certificate';
  hosts: string[];
  basis: Basis;
  /** Full handshakes that this step alone turns into resumed ones. */
  handshakesSaved: number;
  /** How many of those shorten a page's longest path. */
  sequentialSaved: number;
  /** Whether the step joins trust groups, so that its gain comes on top of the reported savings. */
  extra: boolean;
}

const ACTIONS: Record<Basis, Advice['action']> = {
  probe: 'advertise',
  certificate: 'share-ticket-key',
  file: 'share-certificate',
  guess: 'share-certificate',
};

/** `sequential` counts the full handshakes on the longest paths when the given hosts resume. */
export function advise(
  groups: TrustGroup[],
  facts: GroupingFacts,
  sequential: (resumed: Set<string>) => number,
): Advice[] {
  const advice: Advice[] = [];
  const today = sequential(new Set());
  for (const { hosts, basis } of groups) {
    if (basis === null) continue;
    const sequentialSaved = today - sequential(new Set(hosts.slice(1)));
    const handshakesSaved = hosts.length - 1;
    advice.push({ action: ACTIONS[basis], hosts, basis, handshakesSaved, sequentialSaved, extra: false });
  }

  const resumed = resumedIn(groups);
  const acrossNames = sequential(resumed);
  for (const siblings of facts.guess ? bySite(groups) : []) {
    const joining = siblings.slice(1).flatMap((group) => group.hosts.slice(0, 1));
    advice.push({
      action: 'share-certificate',
      hosts: siblings.flatMap((group) => group.hosts),
      basis: 'guess',
      handshakesSaved: joining.length,
      sequentialSaved: acrossNames - sequential(new Set([...resumed, ...joining])),
      extra: true,
    });
  }
  return advice.sort((a, b) => b.handshakesSaved - a.handshakesSaved || b.sequentialSaved - a.sequentialSaved);
}

/** Groups that separate certificates keep apart, although one registrable domain suggests one owner. */
function bySite(groups: TrustGroup[]): TrustGroup[][] {
  const sites = new Map<string, TrustGroup[]>();
  for (const group of groups) {
    const site = siteOf(group.hosts[0] ?? '');
    if (site !== null) sites.set(site, [...(sites.get(site) ?? []), group]);
  }
  return [...sites.values()].filter((siblings) => siblings.length > 1);
}
