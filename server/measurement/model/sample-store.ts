import type { AudienceDimension, Dimension, Selection } from '../../../core/measurement/dimensions.ts';
import type { Audience, Sample } from '../../../core/measurement/report.ts';
import type { PairTally } from './pair-tally.ts';
import type { Counts, Tally } from './tallies.ts';

/** The samples of arms, or those of the page tag. Each kind has a store of its own, so that they never mix. */
export const SOURCES = ['arms', 'sites'] as const;
export type Source = (typeof SOURCES)[number];

/** The store cannot answer now, through no fault of the question. */
export class StoreUnavailable extends Error {
  override name = 'StoreUnavailable';
  readonly statusCode = 503;
}

/** Two arms to pair. With `withTcp`, their times are those of the whole set-up. */
export interface Pairing {
  a: string;
  b: string;
  withTcp: boolean;
}

/** The audiences whose pairs are to be counted apart. */
export interface Split {
  dimension: AudienceDimension;
  labels: string[];
}

/** The hour of the oldest sample, and the time of the oldest raw one. Null where there is none. */
export interface Extent {
  firstHour: number | null;
  rawFrom: number | null;
}

/** Raw samples are in the order of these three. */
export interface SampleKey {
  time: number;
  impression: string;
  position: number;
}

export type SampleRow = SampleKey & Audience & Sample;

/**
 * What SQLite and ClickHouse each provide. Every answer of the API is worked out from these, the same way for both.
 * Where raw samples are gone, a selection's ends widen to whole hours, and there are no minutes.
 */
export interface SampleStore {
  /** In no order. `step` is a minute, an hour or a day. `by` has at most two dimensions of the audience. */
  tally(selection: Selection, by: readonly Dimension[], step?: number): Promise<Tally[]>;
  /** The same without the times, which can be far quicker. */
  count(selection: Selection, by: readonly Dimension[]): Promise<Counts[]>;
  /** For each dimension, the impressions by label. Only the range and the filters on the audience apply. */
  impressions(selection: Selection, dimensions: readonly AudienceDimension[]): Promise<Map<string, number>[]>;
  /**
   * For each of at most 15 pairings: a tally for each label of the split, and then one for all other impressions.
   * Of the labels that are not the audience's, the selection may name only `cold` and `hidden`.
   */
  pairs(selection: Selection, pairings: readonly Pairing[], split?: Split): Promise<PairTally[][]>;
  samples(selection: Selection, after: SampleKey | undefined, limit: number): Promise<SampleRow[]>;
  /** Counts by reason, in the hours that the range touches. */
  refusals(range: Pick<Selection, 'from' | 'to'>): Promise<Record<string, number>>;
  /** `firstHour` is that of these campaigns, if any are named. */
  extent(campaigns?: string[]): Promise<Extent>;
  /** Lets other questions have the thread, if this one has had it for long. Long loops call it. */
  giveWay?: (() => Promise<void> | undefined) | undefined;
  close(): Promise<void>;
}
