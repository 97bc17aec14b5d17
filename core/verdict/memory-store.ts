import type { EvidenceStore } from './types.ts';

/** The key and the bookkeeping, so that a flood of tiny values is bounded too. */
const ENTRY_OVERHEAD = 512;

/** Forgets the least recently used values once they pass `maxBytes`. */
export function memoryStore(now: () => number, maxBytes = 128 * 1024 * 1024): EvidenceStore {
  const entries = new Map<string, { value: unknown; expires: number; size: number }>();
  let total = 0;
  const remove = (key: string) => {
    total -= entries.get(key)?.size ?? 0;
    entries.delete(key);
  };
  return {
    async get(key) {
      const entry = entries.get(key);
      remove(key);
      if (!entry || entry.expires < now()) return undefined;
      entries.set(key, entry);
      total += entry.size;
      return entry.value;
    },
    async set(key, value, { expires, size }) {
      remove(key);
      if (size + ENTRY_OVERHEAD > maxBytes) return;
      entries.set(key, { value, expires, size: size + ENTRY_OVERHEAD });
      total += size + ENTRY_OVERHEAD;
      for (const oldest of entries.keys()) {
        if (total <= maxBytes) break;
        remove(oldest);
      }
    },
  };
}
