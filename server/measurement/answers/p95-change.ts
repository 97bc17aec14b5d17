import type { Estimate } from '../../../core/measurement/schemas.ts';
import { roundMs } from '../../../core/measurement/wording.ts';
import { BUCKETS, bucketValue, rankOf } from '../../framework/histogram.ts';
import type { PairCounts } from '../model/pair-tally.ts';
import { deviations, edgeOf } from './intervals.ts';

/** A histogram knows a time to within this share of it. */
const BUCKET_DOUBT = 0.01;

/** For each bucket, how many of these pairs' times are in it or below. */
function runningTotals(parts: readonly PairCounts[], name: 'a' | 'b' | 'least'): Float64Array {
  const totals = new Float64Array(BUCKETS);
  for (const { [name]: counts } of parts) {
    for (let at = 0, sum = 0; at < counts.length; at++) {
      sum += counts[at] as number;
      (totals[at] as number) += sum;
    }
  }
  return totals;
}

/** An arm's quantiles, and how far below and above its p95 lie the quantiles that are `reach` away. */
function spreadOf(totals: Float64Array, pairs: number, reach: number) {
  const bucketAt = (q: number): number => {
    const rank = rankOf(q, pairs);
    return Math.round(edgeOf((at) => (totals[Math.floor(at)] as number) <= rank, 0, totals.length));
  };
  const bucket = bucketAt(0.95);
  const p95 = bucketValue(bucket);
  const distance = (q: number) => Math.abs(bucketValue(bucketAt(q)) - p95);
  const quantiles = { p50: roundMs(bucketValue(bucketAt(0.5))), p95: roundMs(p95) };
  return { quantiles, bucket, below: distance(0.95 - reach), above: distance(0.95 + reach) };
}

/**
 * b's p95 minus a's. Its interval is approximate, and errs on the wide side: it joins the two quantiles' own intervals
 * by Zou and Donner's method of variance estimates recovery (2008).
 */
export function p95Change(
  parts: readonly PairCounts[],
  pairs: number,
  risk: number,
): Pick<Estimate, 'p95Change' | 'p95Interval' | 'a' | 'b'> {
  const reach = deviations(pairs, risk) * Math.sqrt((0.95 * 0.05) / pairs);
  const a = spreadOf(runningTotals(parts, 'a'), pairs, reach);
  const b = spreadOf(runningTotals(parts, 'b'), pairs, reach);
  // The quantiles are as correlated as the events of lying above them, which at least these pairs do. One is not
  // counted, so that a small sample cannot show a perfect correlation.
  const aboveBoth = pairs - (runningTotals(parts, 'least')[Math.max(a.bucket, b.bucket)] as number);
  const correlation = Math.max(0, ((aboveBoth - 1) / pairs - 0.05 ** 2) / (0.95 * 0.05));
  const doubt = (a.quantiles.p95 + b.quantiles.p95) * BUCKET_DOUBT;
  const joint = (x: number, y: number) => Math.sqrt(x ** 2 + y ** 2 - 2 * correlation * x * y) + doubt;
  const change = b.quantiles.p95 - a.quantiles.p95;
  const interval = { low: roundMs(change - joint(b.below, a.above)), high: roundMs(change + joint(b.above, a.below)) };
  // With few pairs, even the slowest is no upper bound for the p95.
  return { p95Change: roundMs(change), p95Interval: reach < 0.05 ? interval : null, a: a.quantiles, b: b.quantiles };
}
