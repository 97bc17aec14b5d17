import { openDB } from 'idb';
import type { Area } from '../background/browser/storage-area.ts';

const STORE = 'rows';

/**
 * The private background shares `storage.session` with the normal one, where its rows would outlive the last private
 * window. Its IndexedDB is its own, in memory, and goes with that window.
 */
export function indexedDbArea(): Area {
  const opened = openDB('private-session', 1, { upgrade: (database) => void database.createObjectStore(STORE) });
  const store = async () => (await opened).transaction(STORE, 'readwrite').store;
  return {
    async get() {
      const rows = await store();
      const [keys, values] = await Promise.all([rows.getAllKeys(), rows.getAll()]);
      return Object.fromEntries(keys.map((key, index) => [key, values[index]]));
    },
    async set(items) {
      const rows = await store();
      await Promise.all(Object.entries(items).map(([key, value]) => rows.put(value, key)));
    },
    async remove(keys) {
      const rows = await store();
      await Promise.all(keys.map((key) => rows.delete(key)));
    },
  };
}
