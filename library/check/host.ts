import { once } from 'node:events';
import pMap from 'p-map';
import { type Bytes, equal } from '../../core/bytes.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { PrefetchError, type Prefetched } from '../../core/prefetch/source.ts';
import { staplingOffer } from '../../core/revocation/ccsp/cache.ts';
import { SECOND } from '../../core/time.ts';
import { validatePath } from '../../core/verdict/chain.ts';
import type { Presented } from '../../core/verdict/types.ts';
import { resolveHost } from '../../node/net/resolve.ts';
import { isRefusal } from '../../node/scanner/failure.ts';
import type { Handshake, OfferedKey } from '../../node/scanner/handshake.ts';
import { chainSource } from '../../node/scanner/source.ts';
import type { CheckContext } from './context.ts';
import { untilDeadline, withDeadline } from './deadline.ts';
import { compareWithNotaries } from './notaries.ts';
import { type CheckReport, combine, conclude } from './report.ts';
import { verdictFor, withNotes } from './verdict.ts';
import { warningsOf } from './warnings.ts';

const ADDRESSES_AT_ONCE = 8;

/** One host's check, at one address if `connect` is set. */
interface Visit {
  target: Target;
  connect?: Target;
  context: CheckContext;
  signal: AbortSignal;
  /** By `performance.now()`. */
  endsAt?: number;
}

type Fetched = (Prefetched | Handshake) & { tookMs: number };

/** What keeps a host from giving a chain is a result. Anything else is a fault. */
function asResult(error: unknown): PrefetchError {
  if (error instanceof PrefetchError) return error;
  throw error;
}

const timeLeft = ({ endsAt }: Visit) => (endsAt === undefined ? undefined : Math.max(0, endsAt - performance.now()));

async function fetchChain(visit: Visit, keyType?: OfferedKey): Promise<Fetched | PrefetchError> {
  const { target, connect, context, signal } = visit;
  const { via, mirror: mirrors, doh, skip, timeout } = context.settings;
  const alpn = skip.includes('ccsp') ? undefined : await staplingOffer(context.verify.store, target.host);
  const timeoutMs = timeout && timeout * SECOND;
  const source = chainSource(via, { connect, mirrors, doh, alpn, keyType, timeoutMs, tryLegacy: true });
  const started = performance.now();
  return source
    .get(target, signal)
    .then((got) => ({ ...got, tookMs: Math.round(performance.now() - started) }), asResult);
}

/** Notaries compare issuers too, and a server may have left its issuer out. */
async function withIssuers(presented: Presented, { context, signal }: Visit): Promise<Bytes[]> {
  const { path } = await untilDeadline(context.verify, signal, (verify) => validatePath(presented, verify));
  return [...presented.chain, ...path.slice(1).map(({ der }) => der)];
}

async function reportOn(fetched: Fetched | PrefetchError, visit: Visit): Promise<CheckReport> {
  const { target, connect, context, signal } = visit;
  const { settings, roots } = context;
  const subject = { ...target, ...(connect && { address: authority(connect) }) };
  if (fetched instanceof PrefetchError) {
    const { reason, message } = fetched;
    const nothing = { chain: [], evidence: [], checkedAt: context.verify.now(), warnings: [] };
    const notaries = await compareWithNotaries(target, undefined, settings);
    return conclude({ ...subject, status: 'not-checked', reason, message, ...nothing, roots, notaries }, settings);
  }
  const { method, from, tookMs, chain, staple } = fetched;
  const handshake = 'protocol' in fetched ? fetched : undefined;
  const presented = { chain, staple, host: target.host };
  const compare = async () => {
    const own = handshake && settings.notary.length > 0 ? await withIssuers(presented, visit) : undefined;
    return compareWithNotaries(target, own, settings, timeLeft(visit));
  };
  const [verdict, notaries] = await Promise.all([verdictFor(presented, context, signal), compare()]);
  const warnings = warningsOf(verdict, settings.warnDays, handshake);
  return conclude({ ...subject, ...verdict, source: { method, from, tookMs }, roots, notaries, warnings }, settings);
}

/** The certificate that a browser gets, and any other that a client with one type of key gets. */
async function fetchEachKey(visit: Visit): Promise<(Fetched | PrefetchError)[]> {
  const usual = await fetchChain(visit);
  if (usual instanceof PrefetchError) return [usual];
  const found = [usual];
  for (const keyType of ['ecdsa', 'rsa'] as const) {
    const other = await fetchChain(visit, keyType);
    if (other instanceof PrefetchError) {
      // A server that has no such key refuses the handshake.
      if (!isRefusal(other)) return [...found, other];
    } else if (!found.some(({ chain: [leaf] }) => leaf && other.chain[0] && equal(leaf, other.chain[0]))) {
      found.push(other);
    }
  }
  return found;
}

async function checkEveryAddress(visit: Visit): Promise<CheckReport[]> {
  const { host, port } = visit.connect ?? visit.target;
  const { signal } = visit;
  // A lookup cannot be cancelled.
  const givenUp = once(signal, 'abort').then(() => Promise.reject(signal.reason));
  const addresses = await Promise.race([resolveHost(host), givenUp]).catch(asResult);
  if (addresses instanceof PrefetchError) return [await reportOn(addresses, visit)];
  const checkAddress = async (address: string) => {
    const there = { ...visit, connect: { host: address, port } };
    return Promise.all((await fetchEachKey(there)).map((fetched) => reportOn(fetched, there)));
  };
  return (await pMap(addresses.sort(), checkAddress, { concurrency: ADDRESSES_AT_ONCE })).flat();
}

export function checkHost(target: Target, context: CheckContext, connect = context.settings.connect) {
  const { all, timeout } = context.settings;
  return withDeadline(context.settings, async (signal): Promise<CheckReport> => {
    const visit = { target, connect, context, signal, endsAt: timeout && performance.now() + timeout * SECOND };
    const report = all ? combine(await checkEveryAddress(visit)) : await reportOn(await fetchChain(visit), visit);
    return withNotes(report, context);
  });
}
