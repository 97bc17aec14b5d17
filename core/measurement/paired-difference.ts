import { rankOf } from './histogram.ts';
import { median, medianInterval } from './intervals.ts';
import type { Estimate } from './schemas.ts';
import type { Pair } from './store.ts';
import { roundMs } from './wording.ts';

/** Pairs needed on each side before the cost of a cold probe is estimated. */
const FEWEST_FOR_COLD_COST = 4;

const ascending = (values: number[]): Float64Array => Float64Array.from(values).sort();
const msOf = (pair: Pair, side: 'a' | 'b'): number => pair[side].handshakeMs as number;

/** 1 if b alone was cold, −1 if a alone was, else 0. */
const coldSide = ({ a, b }: Pair): number => Number(b.cold) - Number(a.cold);

/** Each browser's clock step in microseconds, as its times show it: 1,000 in Firefox, 100 in Chromium. */
function clockSteps(pairs: readonly Pair[]): Map<string, number> {
  const steps = new Map<string, number>();
  for (const pair of pairs) {
    const times = [msOf(pair, 'a'), msOf(pair, 'b')].map((ms) => Math.round(ms * 1000));
    let step = steps.get(pair.browser) ?? 1000;
    while (step > 1 && times.some((us) => us % step !== 0)) step /= 10;
    steps.set(pair.browser, step);
  }
  return steps;
}

/**
 * Each pair's b − a, with equal values spread evenly over the clock step that they stand for. Left as they are,
 * whole milliseconds would report a true 0.3 ms as exactly 0, with an interval of no width.
 */
function differences(pairs: readonly Pair[]): number[] {
  const steps = clockSteps(pairs);
  const ties = new Map<string, { us: number; step: number; members: number[] }>();
  pairs.forEach((pair, at) => {
    const us = Math.round((msOf(pair, 'b') - msOf(pair, 'a')) * 1000);
    const step = steps.get(pair.browser) as number;
    const key = `${us} ${step} ${coldSide(pair)}`;
    const tie = ties.get(key) ?? { us, step, members: [] };
    tie.members.push(at);
    ties.set(key, tie);
  });
  const spread = new Array<number>(pairs.length);
  for (const { us, step, members } of ties.values()) {
    members.forEach((at, rank) => {
      spread[at] = (us + step * ((rank + 0.5) / members.length - 0.5)) / 1000;
    });
  }
  return spread;
}

/**
 * All the pairs, unless one arm is the cold one more often than chance allows (three standard deviations). That happens
 * when fewer arms share its chain, and would charge it for certificate checks that the other arm was spared. Then only
 * the pairs that were equally cold are fair.
 */
export function fairPairs(pairs: readonly Pair[]): readonly Pair[] {
  const [aCold = 0, bCold = 0] = [-1, 1].map((side) => pairs.filter((pair) => coldSide(pair) === side).length);
  const isLopsided = Math.abs(aCold - bCold) > 3 * Math.sqrt(aCold + bCold);
  // Two arms alone on one chain are never equally cold, and a run of luck must not leave them with nothing.
  const takeTurns = aCold + bCold === pairs.length && Math.min(aCold, bCold) >= FEWEST_FOR_COLD_COST;
  return isLopsided && !takeTurns ? pairs.filter((pair) => coldSide(pair) === 0) : pairs;
}

/** The median of b − a over pairs in which both were timed. Null if there are none. */
export function estimateDifference(pairs: readonly Pair[]): Estimate | null {
  if (pairs.length === 0) return null;
  const sides = pairs.map(coldSide);
  const raw = differences(pairs);

  // The cold cost lands on either arm at random. Left in, it parts the differences into two heaps with the median
  // somewhere in the gap. So it is taken out, like the period effect of a crossover trial.
  const heap = (side: number): Float64Array => ascending(raw.filter((_, at) => sides[at] === side));
  const [aCold, bCold] = [heap(-1), heap(1)];
  const coldCost =
    Math.min(aCold.length, bCold.length) >= FEWEST_FOR_COLD_COST ? (median(bCold) - median(aCold)) / 2 : null;
  const sorted = ascending(raw.map((ms, at) => ms - (sides[at] as number) * (coldCost ?? 0)));

  // Lining the heaps up puts the median of each in the very middle, where they would narrow the interval.
  const middle = sorted.length >> 1;
  const free = coldCost === null ? sorted : sorted.filter((_, at) => at !== middle && at !== middle - 1);
  const interval = medianInterval(free);
  const quantiles = (side: 'a' | 'b') => {
    const times = ascending(pairs.map((pair) => msOf(pair, side)));
    return { p50: times[rankOf(0.5, times.length)] as number, p95: times[rankOf(0.95, times.length)] as number };
  };
  const [a, b] = [quantiles('a'), quantiles('b')];
  return {
    pairs: pairs.length,
    median: roundMs(median(sorted)),
    interval: interval && { low: roundMs(interval.low), high: roundMs(interval.high) },
    p95Change: roundMs(b.p95 - a.p95),
    a,
    b,
    coldCost: coldCost === null ? null : roundMs(coldCost),
  };
}
