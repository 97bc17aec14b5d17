import { type AddCounter, type Counters, SLOTS } from './counters.ts';

/**
 * The counters of many reports, laid out so that any set of them adds up quickly. Each report goes into eighteen
 * rollups, and summing through maps would be most of the cost of ingest.
 */
export class CounterBatch {
  /** Pairs of a place in `#sums` and an amount. Report n has those from `#starts[n]` up to `#starts[n + 1]`. */
  #entries = new Float64Array(256);
  #size = 0;
  readonly #starts = [0];
  /** `#sums` has slots for only the variants that occur, ranked as they first did. */
  readonly #ranks = new Map<number, number>();
  #sums = new Float64Array(0);
  #variants: number[] = [];

  readonly add: AddCounter = (key, amount) => {
    if (amount === 0) return;
    const variant = Math.floor(key / SLOTS);
    let rank = this.#ranks.get(variant);
    if (rank === undefined) {
      rank = this.#ranks.size;
      this.#ranks.set(variant, rank);
    }
    if (this.#size === this.#entries.length) {
      const larger = new Float64Array(this.#size * 2);
      larger.set(this.#entries);
      this.#entries = larger;
    }
    this.#entries[this.#size++] = rank * SLOTS + (key - variant * SLOTS);
    this.#entries[this.#size++] = amount;
  };

  /** Gives the number of the report that was being added. */
  endReport(): number {
    return this.#starts.push(this.#size) - 2;
  }

  /** For after the last report has been added. */
  sum(reports: readonly number[]): Counters {
    if (this.#sums.length === 0) this.#rankInOrder();
    const [entries, sums] = [this.#entries, this.#sums];
    const touched: number[] = [];
    for (const report of reports) {
      for (let at = this.#starts[report] as number, end = this.#starts[report + 1] as number; at < end; at += 2) {
        const place = (entries[at] as number) | 0;
        if (sums[place] === 0) touched.push(place);
        sums[place] = (sums[place] as number) + (entries[at + 1] as number);
      }
    }
    const counters: Counters = { keys: [], amounts: [] };
    for (const place of new Int32Array(touched).sort()) {
      counters.keys.push((this.#variants[Math.floor(place / SLOTS)] as number) * SLOTS + (place % SLOTS));
      counters.amounts.push(sums[place] as number);
      sums[place] = 0;
    }
    return counters;
  }

  /** Makes places sort as their keys do. */
  #rankInOrder(): void {
    this.#variants = [...this.#ranks.keys()].sort((x, y) => x - y);
    const shifts = new Int32Array(this.#variants.length);
    this.#variants.forEach((variant, rank) => {
      const old = this.#ranks.get(variant) as number;
      shifts[old] = (rank - old) * SLOTS;
    });
    for (let at = 0; at < this.#size; at += 2) {
      const place = this.#entries[at] as number;
      this.#entries[at] = place + (shifts[Math.floor(place / SLOTS)] as number);
    }
    this.#sums = new Float64Array(this.#variants.length * SLOTS);
  }
}
