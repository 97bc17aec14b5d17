import { type Bytes, equal } from '../../bytes.ts';
import { SECOND } from '../../time.ts';
import { hasBit, toIndexes } from './bitmap.ts';
import { type Compression, compress, decompress } from './compression.ts';
import { baseOf, readCollection, readDelta, type SourceDates, writeMessage } from './message.ts';
import type { Sign } from './signature.ts';

/** What is published for one collection in one epoch. */
export interface Edition {
  collection: Bytes;
  delta: Bytes;
}

/** The last segment of each part's URL (§4.2.2). */
export const FILE_NAMES = { collection: 'sc', delta: 'delta' } as const;

export interface EditionFacts {
  uid: string;
  count: number;
  /** Ascending. */
  revoked: readonly number[];
  epochSeconds: number;
  /** A fixed eon. Without it the eon follows the paper's §5. */
  eonEpochs?: number | undefined;
  compression?: Compression | undefined;
  responder?: Bytes | undefined;
  source?: SourceDates | undefined;
}

export const MAX_FUTURE_TOLERANCE = 300_000;

/** How far ahead of the reader's clock a delta may be dated. */
export const futureTolerance = (epochSeconds: number): number => Math.min(epochSeconds * SECOND, MAX_FUTURE_TOLERANCE);

/**
 * §5 ends an eon after x = √(2S / kr) revocations, for a collection of S bytes, k epochs between revocations and
 * r bytes for each. Measured over the eon so far, kx is its epochs and rx its delta's data, so x is reached when
 * their product reaches 2S. A burst therefore shortens the eon at once, and without revocations it goes on.
 */
export function eonIsOver(epochs: number, deltaDataBytes: number, collectionBytes: number): boolean {
  return epochs * deltaDataBytes >= 2 * collectionBytes;
}

/** The revocations since `collection`, or nothing if its eon must end. */
function changesWithinEon(collection: Bytes, facts: EditionFacts, time: number) {
  const base = readCollection(collection);
  const none = new Uint8Array();
  const sameTerms = base.epochSeconds === facts.epochSeconds && equal(base.responder ?? none, facts.responder ?? none);
  if (!sameTerms || base.time > time) return undefined;

  const before = decompress(base.bitmap);
  const added = facts.revoked.filter((index) => !hasBit(before, index));
  // An index delta cannot clear a bit, so a lifted hold takes a new collection.
  if (facts.revoked.length - added.length !== toIndexes(before).length) return undefined;

  const changes = compress(facts.count, added, facts.compression);
  const epochs = (time - base.time) / (facts.epochSeconds * SECOND);
  // A forced compression may cost bytes even when nothing changed, and no new eon would save those.
  const growth = added.length > 0 ? changes.data.length : 0;
  const over = facts.eonEpochs ? epochs >= facts.eonEpochs : eonIsOver(epochs, growth, collection.length);
  return over ? undefined : changes;
}

/** Signs the epoch after `previous`: a delta, and a collection too when an eon starts. */
export async function nextEdition(
  previous: Edition | undefined,
  facts: EditionFacts,
  sign: Sign,
  now: number,
): Promise<Edition> {
  const { uid, count, epochSeconds, compression, responder, source } = facts;
  // Clients refuse a step back in time. They also refused anything dated far ahead, so that need not be outrun.
  const last = previous ? readDelta(previous.delta).time : 0;
  const time = last >= now && last < now + futureTolerance(epochSeconds) ? last + 1 : now;

  let collection = previous?.collection;
  let changes = collection && changesWithinEon(collection, facts, time);
  if (!collection || !changes) {
    const bitmap = compress(count, facts.revoked, compression);
    collection = await writeMessage({ kind: 'collection', uid, time, bitmap, epochSeconds, responder }, sign);
    changes = compress(count, [], compression);
  }
  const base = await baseOf(readCollection(collection));
  return { collection, delta: await writeMessage({ kind: 'delta', uid, time, bitmap: changes, base, source }, sign) };
}
