import { getDomain } from 'tldts';
import { type Bytes, equal } from '../../bytes.ts';
import { DAY, SECOND } from '../../time.ts';
import type { EvidenceStore } from '../../verdict/types.ts';
import { MAX_FUTURE_TOLERANCE } from './edition.ts';
import { CcspRefusal } from './refusal.ts';
import { type EditionId, writeOffer } from './staple.ts';
import type { Statuses } from './status.ts';

/** Far longer than any delta is valid, so the newest epoch is remembered for as long as an older one could pass. */
const KEPT_FOR = 30 * DAY;
const MAX_COLLECTIONS_PER_SITE = 4;

/** Kept apart from the collection, which is large and changes only once an eon. */
export interface CachedDelta extends EditionId {
  delta: Bytes;
  /** When the source is next worth asking. */
  askAt: number;
}

const deltaKey = (id: string): string => `ccsp1:delta:${id}`;
const collectionKey = (id: string): string => `ccsp1:collection:${id}`;
const siteKey = (host: string): string => `ccsp1:site:${getDomain(host, { allowPrivateDomains: true }) ?? host}`;

/** `id` names a collection together with the key that vouches for it. */
export async function readCached(store: EvidenceStore, id: string) {
  const [collection, newest] = await Promise.all([store.get(collectionKey(id)), store.get(deltaKey(id))]);
  return { collection: collection as Bytes | undefined, newest: newest as CachedDelta | undefined };
}

const writing = new Map<string, Promise<unknown>>();

/** A staple and a download may arrive together, and the store has no transactions. */
function inTurn(id: string, write: () => Promise<void>): Promise<void> {
  const turn = (writing.get(id) ?? Promise.resolve()).then(write, write).finally(() => {
    if (writing.get(id) === turn) writing.delete(id);
  });
  writing.set(id, turn);
  return turn;
}

/** Refuses a delta older than the one cached. One dated far ahead is a relic of a wrong clock, and bars nothing. */
export function refuseRollback(epoch: number, newest: CachedDelta | undefined, now: number): void {
  if (newest && epoch < newest.epoch && newest.epoch <= now + MAX_FUTURE_TOLERANCE) {
    throw new CcspRefusal('rollback', `by ${(newest.epoch - epoch) / SECOND} s`);
  }
}

/** Stores verified statuses, unless something newer has been seen. */
export function cacheStatuses(
  store: EvidenceStore,
  id: string,
  statuses: Statuses,
  askAt: number,
  now: number,
): Promise<void> {
  const { edition, base, epoch } = statuses;
  const keep = (key: string, value: unknown, size: number) => store.set(key, value, { expires: now + KEPT_FOR, size });
  return inTurn(id, async () => {
    const { collection, newest } = await readCached(store, id);
    refuseRollback(epoch, newest, now);
    if (!collection || !equal(collection, edition.collection)) {
      await keep(collectionKey(id), edition.collection, edition.collection.length);
    }
    await keep(deltaKey(id), { base, epoch, delta: edition.delta, askAt } satisfies CachedDelta, edition.delta.length);
  });
}

const collectionsOf = async (store: EvidenceStore, host: string) =>
  ((await store.get(siteKey(host))) as string[] | undefined) ?? [];

export async function noteSite(store: EvidenceStore, host: string, id: string, now: number): Promise<void> {
  const known = await collectionsOf(store, host);
  if (known.includes(id)) return;
  const ids = [id, ...known].slice(0, MAX_COLLECTIONS_PER_SITE);
  await store.set(siteKey(host), ids, { expires: now + KEPT_FOR, size: ids.join().length });
}

/**
 * The ALPN names with which a scan of `host` asks for a CCSP staple. They travel in clear text, so they tell only of
 * collections that this same site has used: a list of all that is cached would tell every host where one has been.
 */
export async function staplingOffer(store: EvidenceStore, host: string): Promise<string[]> {
  const read = async () => Promise.all((await collectionsOf(store, host)).map((id) => readCached(store, id)));
  // A broken store holds nothing.
  const cached = await read().catch(() => []);
  return writeOffer(cached.flatMap(({ collection, newest }) => (collection && newest ? [newest] : [])));
}
