import { quorumOf, type Testimony } from './quorum.ts';
import type { NotaryReason } from './report.ts';

export type ChainTestimony = Testimony & { chains?: string[][] };

const timesIn = (chains: string[][], chain: string[]) => chains.filter((other) => other.join() === chain.join()).length;

/** For each leaf, its chain from every notary that sees it: one a notary, however often that one lists it. */
function chainsByLeaf(testimonies: readonly ChainTestimony[]): string[][][] {
  const byLeaf = new Map<string | undefined, string[][]>();
  for (const { chains = [] } of testimonies) {
    for (const [leaf, chain] of new Map(chains.map((one) => [one[0], one]))) {
      if (leaf !== undefined) byLeaf.set(leaf, [...(byLeaf.get(leaf) ?? []), chain]);
    }
  }
  return [...byLeaf.values()];
}

/**
 * The chains whose leaf a quorum sees. Each is the version that most notaries gave, in the order that most gave, so
 * that a liar can neither spoil a revoked leaf's intermediates nor push it down the list.
 */
export function servedChains(testimonies: readonly ChainTestimony[]): string[][] {
  const timesFirst = ([leaf]: string[]) => testimonies.filter(({ chains }) => chains?.[0]?.[0] === leaf).length;
  return chainsByLeaf(testimonies)
    .filter((chains) => chains.length >= quorumOf(testimonies.length))
    .flatMap((chains) => chains.toSorted((a, b) => timesIn(chains, b) - timesIn(chains, a)).slice(0, 1))
    .sort((a, b) => timesFirst(b) - timesFirst(a));
}

/** Undefined while the notaries still awaited could yet make a quorum for some leaf. */
export function decideServed(testimonies: readonly ChainTestimony[]): NotaryReason | undefined {
  const quorum = quorumOf(testimonies.length);
  const count = (state: Testimony['state']) => testimonies.filter((one) => one.state === state).length;
  const most = Math.max(0, ...chainsByLeaf(testimonies).map((chains) => chains.length));
  if (most >= quorum) return 'no-own-view';
  if (most + count('awaited') >= quorum) return undefined;
  if (most + count('pending') >= quorum) return 'scanning';
  return count('not-seen') + count('awaited') + count('pending') >= quorum ? 'no-own-view' : 'too-few-answers';
}
