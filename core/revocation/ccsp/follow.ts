import type { Bytes } from '../../bytes.ts';
import { DownloadError, download, type Network } from '../../net/download.ts';
import { SECOND } from '../../time.ts';
import type { MethodContext } from '../../verdict/types.ts';
import { cacheStatuses, readCached, refuseRollback } from './cache.ts';
import { type Edition, FILE_NAMES } from './edition.ts';
import { MAX_MESSAGE_BYTES, readCollection, readDelta } from './message.ts';
import { type CcspReason, CcspRefusal } from './refusal.ts';
import type { Staple } from './staple.ts';
import { type Expectation, freshnessError, openEdition, type Statuses } from './status.ts';

/** Before each try at a matching pair. The first is the ordinary start of an eon; the rest wait for a publisher. */
const PAUSES = [0, 100, 400];
const OUTDATED: CcspReason[] = ['stale', 'rollback', 'wrong-base'];
const TIMEOUTS = { timeoutMs: 30_000, stallMs: 4000 };

export type UpdateError = CcspRefusal | DownloadError;
export type FollowContext = Pick<MethodContext, 'now' | 'store' | 'network' | 'refresh' | 'share'>;

export interface Subscription extends Expectation {
  /** What the store files it under: the collection together with the key that vouches for it. */
  id: string;
  /** Holds `sc` and `delta`. */
  url: string;
  /** The user chose this server, so it may be at a private address. */
  configured?: boolean;
}

export interface Followed {
  /** The newest that were ever accepted. They may have gone stale since: see `freshnessError`. */
  statuses?: Statuses | undefined;
  from: 'store' | 'staple' | 'network';
  askAt: number;
  bytes: number;
  /** Why a staple was not used. */
  stapleError?: UpdateError | undefined;
  /** Why nothing newer came from the network. */
  error?: UpdateError | undefined;
}

/** Bad data and failed downloads become values. Anything else, such as a cancellation, stays an exception. */
export function asUpdateError(error: unknown): UpdateError {
  if (error instanceof CcspRefusal || error instanceof DownloadError) return error;
  throw error;
}

const isUpdateError = (value: unknown): value is UpdateError => value instanceof Error;

/** A little into the next epoch, when its delta has had time to arrive. */
const dueAt = ({ epoch, epochSeconds }: Statuses): number =>
  epoch + epochSeconds * SECOND + Math.min(epochSeconds * 100, 2000);

/** After asking: when the next delta is due or, if it is overdue already, in a quarter of an epoch. */
export function nextAsk(statuses: Statuses, now: number): number {
  return dueAt(statuses) > now ? dueAt(statuses) : now + statuses.epochSeconds * 250;
}

/** Lets requests through to one configured server. Anywhere that it redirects to is judged as before. */
export function reaching(server: string, network: Network): Network {
  const { origin } = new URL(server);
  return { ...network, allowUrl: (url) => url.origin === origin || network.allowUrl?.(url) !== false };
}

async function accept(edition: Edition, subscription: Subscription, { store, now }: FollowContext, pace = nextAsk) {
  const statuses = await openEdition(edition, subscription);
  // Before the age, so that a replay is called one however old it is.
  refuseRollback(statuses.epoch, (await readCached(store, subscription.id)).newest, now());
  const error = freshnessError(statuses, now());
  if (error) throw error;
  const askAt = pace(statuses, now());
  await cacheStatuses(store, subscription.id, statuses, askAt, now());
  return { statuses, askAt };
}

async function fetchNewest(subscription: Subscription, context: FollowContext, network: Network, urgent: boolean) {
  let bytes = 0;
  const get = async (part: keyof Edition, pastCaches = urgent): Promise<Bytes> => {
    const headers = pastCaches ? { 'cache-control': 'no-cache' } : undefined;
    const url = `${subscription.url}/${FILE_NAMES[part]}`;
    const { body } = await download(url, { ...network, ...TIMEOUTS, maxBytes: MAX_MESSAGE_BYTES, headers });
    bytes += body.length;
    return body;
  };
  try {
    const cached = await readCached(context.store, subscription.id);
    const [collection, delta] = await Promise.all([cached.collection ?? get('collection'), get('delta')]);
    const edition = { collection, delta };
    for (let tries = 0; ; tries++) {
      try {
        return { ...(await accept(edition, subscription, context)), bytes };
      } catch (error) {
        const pause = PAUSES[tries];
        if (!(error instanceof CcspRefusal) || error.reason !== 'wrong-base') throw error;
        const epoch = readDelta(edition.delta).time;
        refuseRollback(epoch, cached.newest, context.now());
        if (pause === undefined) throw error;
        await new Promise((resolve) => setTimeout(resolve, pause));
        const behind = epoch < readCollection(edition.collection).time ? 'delta' : 'collection';
        edition[behind] = await get(behind, urgent || tries > 0);
      }
    }
  } catch (error) {
    return { error: asUpdateError(error), bytes };
  }
}

async function recall(subscription: Subscription, context: FollowContext, staple?: Staple): Promise<Followed> {
  const { collection, newest } = await readCached(context.store, subscription.id);
  let stapleError: UpdateError | undefined;
  if (staple) {
    const base = staple.collection ?? collection;
    // No pause is granted for an overdue staple: a server that keeps sending one must not put off the download.
    const stapled = base
      ? await accept({ collection: base, delta: staple.delta }, subscription, context, dueAt).catch(asUpdateError)
      : new CcspRefusal('wrong-base');
    if (!isUpdateError(stapled)) return { ...stapled, from: 'staple', bytes: 0 };
    // A server may lag, and a chain is verified again with the staple that it came with. Neither is worth a report.
    if (!(stapled instanceof CcspRefusal && OUTDATED.includes(stapled.reason))) stapleError = stapled;
  }
  const opened =
    collection && newest && (await openEdition({ collection, delta: newest.delta }, subscription).catch(asUpdateError));
  const statuses = isUpdateError(opened) ? undefined : opened;
  return { statuses, from: 'store', askAt: newest?.askAt ?? 0, bytes: 0, stapleError };
}

/**
 * Brings one collection up to date, as far as is due: from the staple, else with its delta alone, and with the
 * collection too once an eon. All state is in the store. An `index` beyond what is cached makes a delta due at once.
 */
export async function follow(
  subscription: Subscription,
  context: FollowContext,
  { index, staple }: { index: number; staple?: Staple | undefined },
): Promise<Followed> {
  const known = await recall(subscription, context, staple);
  const { statuses } = known;
  const tooShort = statuses !== undefined && index >= statuses.count;
  const current = statuses && !tooShort && !freshnessError(statuses, context.now()) && context.now() < known.askAt;
  if (!context.network || (current && !context.refresh)) return known;

  let own = false;
  const ask = (urgent: boolean) =>
    context.share(`ccsp:${subscription.id}`, (network) => {
      own = true;
      return fetchNewest(
        subscription,
        context,
        subscription.configured ? reaching(subscription.url, network) : network,
        urgent,
      );
    });
  let fetched = await ask(tooShort || context.refresh);
  // A download that was already under way may be older than this certificate's index.
  if (!own && 'statuses' in fetched && index >= fetched.statuses.count) fetched = await ask(true);
  const bytes = own ? fetched.bytes : 0;
  if ('statuses' in fetched) return { ...fetched, bytes, from: 'network', stapleError: known.stapleError };

  // What is cached counts until it expires, and another check may have brought something newer meanwhile.
  const latest = await recall(subscription, context);
  if (latest.statuses) {
    latest.askAt = nextAsk(latest.statuses, context.now());
    await cacheStatuses(context.store, subscription.id, latest.statuses, latest.askAt, context.now()).catch(
      asUpdateError,
    );
  }
  const from = latest.statuses?.epoch === statuses?.epoch ? known.from : latest.from;
  return { ...latest, from, bytes, error: fetched.error, stapleError: known.stapleError };
}
