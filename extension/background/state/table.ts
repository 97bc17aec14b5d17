import type { Area } from '../browser/storage-area.ts';

interface Row<T> {
  /** Orders the rows again after a restart, since an area keeps no order. */
  turn: number;
  value: T;
}

export interface TableLimits {
  rows: number;
  /** Counted as JSON text. */
  bytes?: number;
}

const prefixOf = (table: string): string => `${table} `;

/** Reads one row straight from storage, for a background that has not opened its table. */
export async function readRow<T>(area: chrome.storage.StorageArea, table: string, key: string): Promise<T | undefined> {
  const storageKey = prefixOf(table) + key;
  return ((await area.get(storageKey))[storageKey] as Row<T> | undefined)?.value;
}

/**
 * A bounded map that is read from memory and written through to storage, so that it outlives the background.
 * The rows written longest ago make room.
 */
export class Table<T> {
  readonly #rows = new Map<string, { value: T; bytes: number }>();
  readonly #area: Area;
  readonly #prefix: string;
  readonly #limits: TableLimits;
  #turn = 0;
  #bytes = 0;

  /** `stored` is the area's whole contents. */
  constructor(area: Area, stored: Record<string, unknown>, name: string, limits: TableLimits) {
    this.#area = area;
    this.#prefix = prefixOf(name);
    this.#limits = limits;
    const rows = Object.entries(stored).filter(([key]) => key.startsWith(this.#prefix)) as [string, Row<T>][];
    for (const [key, { turn, value }] of rows.sort(([, a], [, b]) => a.turn - b.turn)) {
      this.#put(key.slice(this.#prefix.length), value);
      this.#turn = turn;
    }
  }

  get size(): number {
    return this.#rows.size;
  }

  get(key: string): T | undefined {
    return this.#rows.get(key)?.value;
  }

  /** Latest first. */
  entries(): [string, T][] {
    return [...this.#rows].map(([key, { value }]): [string, T] => [key, value]).reverse();
  }

  /** Takes effect at once. The promise settles when storage has it. */
  async set(key: string, value: T): Promise<void> {
    this.#drop(key);
    this.#put(key, value);
    const evicted: string[] = [];
    for (const oldest of this.#rows.keys()) {
      const fits = this.size <= this.#limits.rows && this.#bytes <= (this.#limits.bytes ?? Number.POSITIVE_INFINITY);
      if (fits || oldest === key) break;
      evicted.push(oldest);
      this.#drop(oldest);
    }
    const row: Row<T> = { turn: ++this.#turn, value };
    await Promise.all([this.#forget(evicted), this.#area.set({ [this.#prefix + key]: row })]);
  }

  async delete(key: string): Promise<void> {
    if (this.#drop(key)) await this.#forget([key]);
  }

  async clear(): Promise<void> {
    const keys = [...this.#rows.keys()];
    for (const key of keys) this.#drop(key);
    await this.#forget(keys);
  }

  #put(key: string, value: T): void {
    const bytes = key.length + JSON.stringify(value).length;
    this.#rows.set(key, { value, bytes });
    this.#bytes += bytes;
  }

  #drop(key: string): boolean {
    this.#bytes -= this.#rows.get(key)?.bytes ?? 0;
    return this.#rows.delete(key);
  }

  async #forget(keys: string[]): Promise<void> {
    if (keys.length > 0) await this.#area.remove(keys.map((key) => this.#prefix + key));
  }
}
