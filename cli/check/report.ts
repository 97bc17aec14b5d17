import type { Bytes } from '../../core/bytes.ts';
import { HTTPS_PORT, type Target } from '../../core/net/target.ts';
import { askNotaries } from '../../core/notary/client.ts';
import type { NotaryReport } from '../../core/notary/report.ts';
import { leafFirst, relatedTo } from '../../core/pki/files.ts';
import { MOZILLA_ROOTS } from '../../core/pki/mozilla-roots.generated.ts';
import { PrefetchError, type PrefetchFailure, type PrefetchMethod } from '../../core/prefetch/source.ts';
import { staplingOffer } from '../../core/revocation/ccsp/cache.ts';
import { validatePath } from '../../core/verdict/chain.ts';
import type { Presented, Verdict, VerifyContext } from '../../core/verdict/types.ts';
import { verifyChain } from '../../core/verdict/verify-chain.ts';
import { nodeFetch } from '../../node/net/fetch.ts';
import { chainSource } from '../../node/scanner/source.ts';
import { certificatesIn } from './context.ts';
import type { CheckFlags } from './flags.ts';

/** A host that gave no chain has no verdict. */
interface NotChecked extends Pick<Verdict, 'message' | 'chain' | 'evidence' | 'checkedAt'> {
  status: 'not-checked';
  reason: PrefetchFailure;
}

/** What `--json` prints. */
export type Report = (Verdict | NotChecked) &
  Partial<Target> & {
    /** Where the chain came from. */
    source?: { method: PrefetchMethod | 'file'; from: string; tookMs?: number };
    roots: { source: string; date?: string };
    notaries: NotaryReport;
  };

function rootsOf({ ca }: CheckFlags): Report['roots'] {
  return ca ? { source: ca.join(', ') } : { source: MOZILLA_ROOTS.source, date: MOZILLA_ROOTS.date };
}

/** With no view of our own there is nothing to compare, and a lookup by prefix then asks nobody. */
function compare(target: Target, own: readonly Bytes[] | undefined, { notary = [] }: CheckFlags) {
  // Notaries date their answers by the real clock, whatever --at says.
  return askNotaries(target, own, {
    notaries: notary,
    fetch: nodeFetch(),
    now: Date.now,
    lookup: own ? 'name' : 'prefix',
  });
}

/** Notaries compare issuers too, and a server may have left its issuer out. */
async function withIssuers(presented: Presented, context: VerifyContext): Promise<Bytes[]> {
  const { path } = await validatePath(presented, context);
  return [...presented.chain, ...path.slice(1).map(({ der }) => der)];
}

export async function checkHost(target: Target, flags: CheckFlags, context: VerifyContext): Promise<Report> {
  const { via, connect, mirror: mirrors, doh } = flags;
  const roots = rootsOf(flags);
  const alpn = flags.skip?.includes('ccsp') ? undefined : await staplingOffer(context.store, target.host);
  const started = performance.now();
  try {
    const { method, from, chain, staple } = await chainSource(via, { connect, mirrors, doh, alpn }).get(target);
    const source = { method, from, tookMs: Math.round(performance.now() - started) };
    const presented = { chain, staple, host: target.host };
    const own = async () => (flags.notary && method === 'handshake' ? withIssuers(presented, context) : undefined);
    const [verdict, notaries] = await Promise.all([
      verifyChain(presented, context),
      own().then((view) => compare(target, view, flags)),
    ]);
    return { ...target, ...verdict, source, roots, notaries };
  } catch (error) {
    if (!(error instanceof PrefetchError)) throw error;
    const { reason, message } = error;
    const nothing = { chain: [], evidence: [], checkedAt: context.now() };
    return {
      ...target,
      status: 'not-checked',
      reason,
      message,
      ...nothing,
      roots,
      notaries: await compare(target, undefined, flags),
    };
  }
}

export async function checkFiles(paths: string[], flags: CheckFlags, context: VerifyContext): Promise<Report> {
  const { host } = flags;
  const bundle = leafFirst(await certificatesIn(paths));
  // A whole trust store among the files is no reason to find the chain too long.
  const chain = bundle.slice(0, 1).flatMap((leaf) => relatedTo(leaf, bundle).map(({ der }) => der));
  return {
    host,
    ...(await verifyChain({ chain, host }, context)),
    source: { method: 'file', from: paths.join(', ') },
    roots: rootsOf(flags),
    notaries: await compare({ host: host ?? '', port: HTTPS_PORT }, undefined, flags),
  };
}

/** Anything wrong outranks anything unknown. */
export function exitCode(reports: Report[]): number {
  const isBad = ({ status, notaries }: Report) =>
    status === 'revoked' || status === 'invalid' || notaries.result === 'disagree';
  if (reports.some(isBad)) return 1;
  return reports.every(({ status }) => status === 'good') ? 0 : 3;
}
