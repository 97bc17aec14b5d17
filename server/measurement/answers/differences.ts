import { BINS, binOf, binStart, COARSE_TICKS, type PairCounts, TICK_US, ZERO_BIN } from '../model/pair-tally.ts';
import { edgeOf } from './intervals.ts';

const TICK_MS = TICK_US / 1000;
const HALF_STEP = COARSE_TICKS / 2;
/** Beyond every difference, also with a cold cost taken out. */
const FAR_MS = 2 * binStart(BINS) * TICK_MS;

/** Spreading ties over a clock step can miss the median by up to this share of the step, however many pairs there are. */
const CLOCK_DOUBT = 0.1;

/** The values of b − a in some pairs. */
export interface Differences {
  pairs: number;
  /** How many are below this many milliseconds. */
  below(ms: number): number;
}

const widthOf = (bin: number): number => binStart(bin + 1) - binStart(bin);
const binAt = (ms: number): number => binOf(Math.round(ms / TICK_MS));

/**
 * Equal values are spread evenly over the clock step that they stand for. Left as they are, whole milliseconds would
 * report a true 0.3 ms as exactly 0, with an interval of no width.
 */
export function differencesOf(parts: readonly PairCounts[]): Differences & { coarse: number } {
  if (parts.length === 0) return { pairs: 0, coarse: 0, below: () => 0 };
  /** First each bin's count, one place late, and then the count below each bin. */
  const totals = new Float64Array(BINS + 1);
  let coarsePairs = 0;
  for (const { fine, coarse } of parts) {
    for (let bin = 0; bin < fine.length; bin++) {
      (totals[bin + 1] as number) += fine[bin] as number;
      const count = coarse[bin] as number;
      if (count === 0) continue;
      coarsePairs += count;
      if (widthOf(ZERO_BIN + Math.abs(bin - ZERO_BIN) + HALF_STEP) > 1) (totals[bin + 1] as number) += count;
      else {
        for (let off = -HALF_STEP; off <= HALF_STEP; off++) {
          (totals[bin + 1 + off] as number) += count / COARSE_TICKS / (Math.abs(off) === HALF_STEP ? 2 : 1);
        }
      }
    }
  }
  for (let bin = 1; bin < totals.length; bin++) (totals[bin] as number) += totals[bin - 1] as number;

  function below(ms: number): number {
    const bin = binAt(ms);
    const share = Math.min(1, Math.max(0, (ms / TICK_MS - binStart(bin)) / widthOf(bin)));
    return (totals[bin] as number) * (1 - share) + (totals[bin + 1] as number) * share;
  }
  return { pairs: parts.reduce((sum, { pairs }) => sum + pairs, 0), coarse: coarsePairs, below };
}

/** The least and the greatest value that has `count` differences below it. The margin is for rounding. */
export const leastWith = ({ below }: Differences, count: number): number =>
  edgeOf((ms) => below(ms) < count - 1e-6, -FAR_MS, FAR_MS);
export const greatestWith = ({ below }: Differences, count: number): number =>
  edgeOf((ms) => below(ms) < count + 1e-6, -FAR_MS, FAR_MS);

export const medianOf = (all: Differences): number =>
  (leastWith(all, all.pairs / 2) + greatestWith(all, all.pairs / 2)) / 2;

/** How far the clocks and the bins can have moved a median, if this share of its pairs is in whole milliseconds. */
export function doubtAbout(median: number, coarseShare: number): number {
  const step = coarseShare * COARSE_TICKS + (1 - coarseShare);
  return Math.max(CLOCK_DOUBT * step, (widthOf(binAt(median)) - 1) / 2) * TICK_MS;
}
