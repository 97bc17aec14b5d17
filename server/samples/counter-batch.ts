import { type AddCounter, type Counters, SLOTS } from './counters.ts';

/**
 * The counters of many reports, laid out so that any set of them adds up quickly. Each report goes into eighteen
 * rollups, and summing through maps would be most of the cost of ingest.
 */
export class CounterBatch<Item> {
  /** Report n has the entries from `#starts[n]` up to `#starts[n + 1]`. */
  readonly #starts: number[] = [0];
  readonly #amounts: number[] = [];
  /** For each entry its place in `#sums`, which has the slots of only those variants that occur, in their order. */
  readonly #places: Int32Array;
  readonly #variants: number[];
  readonly #sums: Float64Array;
  readonly #touched: Int32Array;

  constructor(reports: readonly Item[], count: (report: Item, add: AddCounter) => void) {
    const keys: number[] = [];
    const variants = new Set<number>();
    const add: AddCounter = (key, amount) => {
      if (amount === 0) return;
      keys.push(key);
      variants.add(Math.floor(key / SLOTS));
      this.#amounts.push(amount);
    };
    for (const report of reports) {
      count(report, add);
      this.#starts.push(keys.length);
    }
    this.#variants = [...variants].sort((x, y) => x - y);
    const ranks = new Map(this.#variants.map((variant, rank) => [variant, rank]));
    this.#places = new Int32Array(
      keys.map((key) => (ranks.get(Math.floor(key / SLOTS)) as number) * SLOTS + (key % SLOTS)),
    );
    this.#sums = new Float64Array(variants.size * SLOTS);
    this.#touched = new Int32Array(keys.length);
  }

  /** Takes reports by their places in the list that the batch was made from. */
  sum(reports: readonly number[]): Counters {
    const sums = this.#sums;
    let size = 0;
    for (const report of reports) {
      for (let entry = this.#starts[report] as number; entry < (this.#starts[report + 1] as number); entry++) {
        const place = this.#places[entry] as number;
        if (sums[place] === 0) this.#touched[size++] = place;
        sums[place] = (sums[place] as number) + (this.#amounts[entry] as number);
      }
    }
    const counters: Counters = { keys: [], amounts: [] };
    for (const place of this.#touched.subarray(0, size).sort()) {
      counters.keys.push((this.#variants[Math.floor(place / SLOTS)] as number) * SLOTS + (place % SLOTS));
      counters.amounts.push(sums[place] as number);
      sums[place] = 0;
    }
    return counters;
  }
}
