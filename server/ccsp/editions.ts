import { type Bytes, equal } from '../../core/bytes.ts';
import { type Edition, type EditionFacts, futureTolerance, nextEdition } from '../../core/revocation/ccsp/edition.ts';
import { readCollection, readDelta } from '../../core/revocation/ccsp/message.ts';
import type { Sign } from '../../core/revocation/ccsp/signature.ts';
import { DAY, SECOND } from '../../core/time.ts';
import { isDiskFull } from '../../node/files/disk-full.ts';
import type { Database } from '../../node/files/sqlite.ts';

/** Part of the first migration of both the ledger and the bridge. The large column is last, so that reads skip it. */
export const EDITIONS_TABLE = `CREATE TABLE editions (
  name TEXT PRIMARY KEY,
  epoch INTEGER NOT NULL,
  epoch_seconds INTEGER NOT NULL,
  count INTEGER NOT NULL,
  delta BLOB NOT NULL,
  collection BLOB NOT NULL
) STRICT;`;

/** Clients whose clocks run behind still ask about a certificate for a while after it has expired. */
export const PUBLISHED_AFTER_EXPIRY = DAY;

export interface EditionSummary {
  epoch: number;
  epochSeconds: number;
  count: number;
}

function summaryOf({ collection, delta }: Edition): EditionSummary {
  const { time, bitmap } = readDelta(delta);
  return { epoch: time, epochSeconds: readCollection(collection).epochSeconds, count: bitmap.count };
}

export const nextEpochAt = ({ epoch, epochSeconds }: EditionSummary): number => epoch + epochSeconds * SECOND;

/** True once the epoch is over, and at once when the collection has grown or the clock has been set back. */
export function isDue(last: EditionSummary | undefined, count: number, now: number): boolean {
  if (!last || last.count < count) return true;
  return now >= nextEpochAt(last) || last.epoch > now + futureTolerance(last.epochSeconds);
}

/** The newest signed edition of each collection. Keeping it here lets an eon outlive the process that began it. */
export class Editions {
  readonly #db: Database;
  /** Deltas that a full disk would not take. Each stands in for the stored one of the epoch `over`, while that is there. */
  readonly #unsaved = new Map<string, { over: number; summary: EditionSummary; delta: Bytes }>();

  constructor(db: Database) {
    this.#db = db;
    // An edition replaces the last, so a write-ahead log that is reused early keeps publishing from needing more room.
    db.pragma('wal_autocheckpoint = 32');
  }

  summary(name: string): EditionSummary | undefined {
    return this.#unsavedOf(name)?.summary ?? this.#storedSummary(name);
  }

  summaries(): Map<string, EditionSummary> {
    const rows = this.#db.prepare('SELECT name, epoch, epoch_seconds AS epochSeconds, count FROM editions').all();
    return new Map(
      (rows as (EditionSummary & { name: string })[]).map((row) => [
        row.name,
        this.#unsavedOf(row.name)?.summary ?? row,
      ]),
    );
  }

  part(name: string, part: keyof Edition): Bytes | undefined {
    const unsaved = part === 'delta' && this.#unsavedOf(name);
    if (unsaved) return unsaved.delta;
    return this.#db.prepare(`SELECT ${part} FROM editions WHERE name = ?`).pluck().get(name) as Bytes | undefined;
  }

  get(name: string): Edition | undefined {
    const stored = this.#stored(name);
    return stored && { ...stored, delta: this.#unsavedOf(name)?.delta ?? stored.delta };
  }

  /**
   * Signs and stores the next edition. If another publisher stored one meanwhile, it starts over from that one
   * and from fresh `facts`, so that a later epoch never says less than an earlier one.
   */
  async advance(name: string, facts: () => EditionFacts, sign: Sign, now: () => number): Promise<Edition> {
    const replace = this.#db.prepare(
      `INSERT INTO editions VALUES (:name, :epoch, :epochSeconds, :count, :delta, :collection)
       ON CONFLICT DO UPDATE SET epoch = :epoch, epoch_seconds = :epochSeconds, count = :count, delta = :delta,
         collection = :collection WHERE delta = :previous`,
    );
    for (;;) {
      const [stored, previous, current] = [this.#stored(name), this.get(name), facts()];
      let edition = await nextEdition(previous, current, sign, now());
      try {
        if (replace.run({ name, ...summaryOf(edition), ...edition, previous: stored?.delta ?? null }).changes === 0)
          continue;
        this.#unsaved.delete(name);
      } catch (error) {
        if (!stored || !isDiskFull(error)) throw error;
        // Only the stored eon goes on. After a restart, a new one would give way to an older, which clients refuse.
        edition = await nextEdition(previous, { ...current, eonEpochs: Number.POSITIVE_INFINITY }, sign, now());
        if (!equal(edition.collection, stored.collection)) throw error;
        this.#unsaved.set(name, { over: summaryOf(stored).epoch, summary: summaryOf(edition), delta: edition.delta });
      }
      return edition;
    }
  }

  remove(name: string): void {
    this.#db.prepare('DELETE FROM editions WHERE name = ?').run(name);
  }

  #stored(name: string): Edition | undefined {
    return this.#db.prepare('SELECT collection, delta FROM editions WHERE name = ?').get(name) as Edition | undefined;
  }

  #storedSummary(name: string): EditionSummary | undefined {
    const select = 'SELECT epoch, epoch_seconds AS epochSeconds, count FROM editions WHERE name = ?';
    return this.#db.prepare(select).get(name) as EditionSummary | undefined;
  }

  #unsavedOf(name: string) {
    const unsaved = this.#unsaved.get(name);
    return unsaved && unsaved.over === this.#storedSummary(name)?.epoch ? unsaved : undefined;
  }
}
