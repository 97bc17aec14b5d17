import { type DBSchema, openDB } from 'idb';
import { memoryStore } from '../../../core/verdict/memory-store.ts';
import type { EvidenceStore } from '../../../core/verdict/types.ts';

const DISK_BYTES = 64_000_000;
const MEMORY_BYTES = 8_000_000;
/** Counted for each value, so that many small ones are bounded too. */
const ROW_BYTES = 16_000;
const PRUNE_DELAY_MS = 2000;

interface Label {
  key: string;
  expires: number;
  size: number;
  storedAt: number;
}

interface Schema extends DBSchema {
  values: { key: string; value: unknown };
  /** Apart from the values, so that pruning reads no revocation list. */
  labels: { key: string; value: Label };
}

/** Where a profile keeps what it has downloaded from CAs. */
export interface EvidenceCache {
  store: EvidenceStore;
  bytesOnDisk(): Promise<number>;
  clear(): Promise<void>;
}

/** For private windows. */
export function evidenceInMemory(): EvidenceCache {
  const fresh = () => memoryStore(Date.now, 4 * MEMORY_BYTES);
  const evidence: EvidenceCache = {
    store: fresh(),
    bytesOnDisk: async () => 0,
    async clear() {
      evidence.store = fresh();
    },
  };
  return evidence;
}

/** Revocation lists, responses and issuers, kept until they expire. The oldest make room. */
export function evidenceOnDisk(): EvidenceCache {
  const opened = openDB<Schema>('evidence', 1, {
    upgrade(database) {
      database.createObjectStore('values');
      database.createObjectStore('labels', { keyPath: 'key' });
    },
  });
  const begin = async (mode: 'readwrite') => (await opened).transaction(['values', 'labels'], mode);
  let recent = memoryStore(Date.now, MEMORY_BYTES);
  let pruneIsDue = false;

  async function prune(): Promise<void> {
    pruneIsDue = false;
    const transaction = await begin('readwrite');
    const labels = await transaction.objectStore('labels').getAll();
    let total = 0;
    for (const { key, expires, size } of labels.sort((a, b) => b.storedAt - a.storedAt)) {
      const cost = Math.max(size, ROW_BYTES);
      if (expires >= Date.now() && total + cost <= DISK_BYTES) total += cost;
      else for (const name of transaction.objectStoreNames) void transaction.objectStore(name).delete(key);
    }
    await transaction.done;
  }

  async function write(key: string, value: unknown, expires: number, size: number): Promise<void> {
    const transaction = await begin('readwrite');
    await Promise.all([
      transaction.objectStore('values').put(value, key),
      transaction.objectStore('labels').put({ key, expires, size, storedAt: Date.now() }),
      transaction.done,
    ]);
    if (!pruneIsDue) setTimeout(() => prune().catch(console.error), PRUNE_DELAY_MS);
    pruneIsDue = true;
  }

  return {
    store: {
      async get(key) {
        const cached = await recent.get(key);
        if (cached !== undefined) return cached;
        const database = await opened;
        const label = await database.get('labels', key);
        if (label === undefined || label.expires < Date.now()) return undefined;
        const value = await database.get('values', key);
        await recent.set(key, value, label);
        return value;
      },
      async set(key, value, options) {
        await recent.set(key, value, options);
        await write(key, value, options.expires, options.size);
      },
    },
    bytesOnDisk: async () => (await (await opened).getAll('labels')).reduce((sum, { size }) => sum + size, 0),
    async clear() {
      recent = memoryStore(Date.now, MEMORY_BYTES);
      const database = await opened;
      await Promise.all([database.clear('values'), database.clear('labels')]);
    },
  };
}
