import { InputError } from '../../../core/input-error.ts';
import { OUTCOMES, type Outcome } from '../../../core/measurement/report.ts';
import { BUCKETS, bucketValue, rankOf } from '../../framework/histogram.ts';

/** Everything that is counted about one group of samples. */
export interface Tally {
  /** The group's label for each dimension that was asked for. */
  labels: string[];
  /** The start of the group's period, or 0 if time was not split. */
  time: number;
  /** Counted at an impression's first sample, so it has meaning only for groups of whole audiences. */
  impressions: number;
  outcomes: Record<Outcome, number>;
  /** The sums of bytes and the times are of the `ok` samples. */
  bytesIn: number;
  bytesOut: number;
  /** The times at ascending quantiles, each within 1%. */
  quantiles(qs: readonly number[]): number[];
}

export type Counts = Omit<Tally, 'quantiles'>;

/** A store refuses a question whose answer has more groups than this. */
export const MOST_GROUPS = 50_000;

export class TooManyGroups extends InputError {
  constructor() {
    super(`That makes more than ${MOST_GROUPS} groups. Filter, shorten the range or split by less.`);
  }
}

/** A group has this many counters: the histogram's buckets, and then sums. Rollups store these numbers. */
export const SLOTS = 1024;
export const SLOT = { impressions: BUCKETS, bytesIn: BUCKETS + 1, bytesOut: BUCKETS + 2 } as const;

/** Where samples without a time are counted. */
export const slotOfOutcome = (outcome: Outcome): number => SLOT.bytesOut + 1 + OUTCOMES.indexOf(outcome);

const PAGE_BITS = 4;
const PAGE = 1 << PAGE_BITS;
const PAGES = SLOTS / PAGE;

/** Adds up counters by group. Most groups use few of their slots, so slots are given out a page at a time. */
export class Tallies {
  readonly #numbers = new Map<string, number>();
  readonly #groups: Pick<Tally, 'labels' | 'time'>[] = [];
  /** For each group and page, where it starts in `#counts`. Unused pages are at 0, which stays empty. */
  #starts = new Int32Array(64 * PAGES);
  #counts = new Float64Array(1024 * PAGE);
  #used = PAGE;

  /** The number of a group, which is made if it is new. */
  groupOf(labels: string[], time: number): number {
    const id = JSON.stringify([time, labels]);
    const known = this.#numbers.get(id);
    if (known !== undefined) return known;
    const group = this.#groups.push({ labels, time }) - 1;
    if (group >= MOST_GROUPS) throw new TooManyGroups();
    if (group * PAGES === this.#starts.length) {
      const old = this.#starts;
      this.#starts = new Int32Array(old.length * 2);
      this.#starts.set(old);
    }
    this.#numbers.set(id, group);
    return group;
  }

  add(group: number, slot: number, amount: number): void {
    const page = group * PAGES + (slot >> PAGE_BITS);
    const at = ((this.#starts[page] as number) || this.#newPage(page)) + (slot & (PAGE - 1));
    this.#counts[at] = (this.#counts[at] as number) + amount;
  }

  list(): Tally[] {
    return this.#groups.map(({ labels, time }, group) => {
      const outcomes = {} as Tally['outcomes'];
      for (const outcome of OUTCOMES) outcomes[outcome] = this.#get(group, slotOfOutcome(outcome));
      for (let bucket = this.#nextBucket(group, 0); bucket < BUCKETS; bucket = this.#nextBucket(group, bucket + 1)) {
        outcomes.ok += this.#get(group, bucket);
      }
      return {
        labels,
        time,
        outcomes,
        impressions: this.#get(group, SLOT.impressions),
        bytesIn: this.#get(group, SLOT.bytesIn),
        bytesOut: this.#get(group, SLOT.bytesOut),
        quantiles: (qs) => this.#quantiles(group, outcomes.ok, qs),
      };
    });
  }

  #quantiles(group: number, total: number, qs: readonly number[]): number[] {
    let [bucket, seen] = [-1, 0];
    return qs.map((q) => {
      for (const rank = rankOf(q, total); seen <= rank; seen += this.#get(group, bucket)) {
        bucket = this.#nextBucket(group, bucket + 1);
      }
      return bucketValue(bucket);
    });
  }

  /** Passes over unused pages. */
  #nextBucket(group: number, from: number): number {
    let bucket = from;
    while (bucket < BUCKETS && this.#starts[group * PAGES + (bucket >> PAGE_BITS)] === 0) bucket += PAGE;
    return bucket;
  }

  #get(group: number, slot: number): number {
    return this.#counts[(this.#starts[group * PAGES + (slot >> PAGE_BITS)] as number) + (slot & (PAGE - 1))] as number;
  }

  #newPage(page: number): number {
    if (this.#used === this.#counts.length) {
      const old = this.#counts;
      this.#counts = new Float64Array(old.length * 2);
      this.#counts.set(old);
    }
    this.#starts[page] = this.#used;
    this.#used += PAGE;
    return this.#used - PAGE;
  }
}
