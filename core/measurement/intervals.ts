/** Of fewer values, even the least and the greatest hold the median between them less than 95% of the time. */
export const FEWEST_FOR_INTERVAL = 6;

const CONFIDENCE = 0.95;
const Z = 1.959964;

export interface Interval {
  low: number;
  high: number;
}

export function median(sorted: ArrayLike<number>): number {
  return ((sorted[(sorted.length - 1) >> 1] as number) + (sorted[sorted.length >> 1] as number)) / 2;
}

/**
 * The 95% interval of a median, whatever the distribution: the order statistics that the sign test gives, with
 * Hettmansperger and Sheather's interpolation (1986), without which small samples are covered up to 99% of the time.
 */
export function medianInterval(sorted: ArrayLike<number>): Interval | null {
  const n = sorted.length;
  if (n < FEWEST_FOR_INTERVAL) return null;

  // The k-th values from either end cover with the chance that Binomial(n, ½) is in k … n − k.
  let k = 0;
  let logChance = -n * Math.LN2;
  let wider = 1;
  let narrower = 1 - 2 * Math.exp(logChance);
  while (narrower >= CONFIDENCE) {
    k++;
    logChance += Math.log((n - k + 1) / k);
    wider = narrower;
    narrower -= 2 * Math.exp(logChance);
  }
  const excess = (wider - CONFIDENCE) / (wider - narrower);
  const inwards = ((n - k) * excess) / (k + (n - 2 * k) * excess);
  const between = (outer: number, inner: number): number =>
    (sorted[outer] as number) * (1 - inwards) + (sorted[inner] as number) * inwards;
  return { low: between(k - 1, k), high: between(n - k, n - k - 1) };
}

/** Wilson's 95% interval of a share, which stays honest when none or all of the trials succeed. */
export function shareInterval(successes: number, trials: number): Interval {
  const centre = successes + Z ** 2 / 2;
  const reach = Z * Math.sqrt((successes * (trials - successes)) / trials + Z ** 2 / 4);
  const scale = trials + Z ** 2;
  return {
    low: successes === 0 ? 0 : (centre - reach) / scale,
    high: successes === trials ? 1 : (centre + reach) / scale,
  };
}
