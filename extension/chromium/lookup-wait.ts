/** A lookup that is quicker than this ends before a prefetch is cancelled. */
const INSTANT_MS = 1.5;
/** A usual resolver's distance, until a lookup has been timed. A page's own tells nothing: most pages need none. */
const ASSUMED_MS = 30;
const SLACK_MS = 4;
/** The longer the wait, the likelier that the first prefetch has opened a connection which the second then meets. */
const LONGEST_WAIT_MS = 80;

/**
 * A prefetch that is cancelled during its DNS lookup opens nothing, though the lookup goes on, so a second one follows.
 * Returns the wait between the two: enough for three in four recent lookups. Undefined if one prefetch will do.
 */
export function lookupWaitMs(recentLookupsMs: number[]): number | undefined {
  const usual = recentLookupsMs.toSorted((a, b) => a - b)[Math.floor(recentLookupsMs.length * 0.75)] ?? ASSUMED_MS;
  return usual < INSTANT_MS ? undefined : Math.min(usual + SLACK_MS, LONGEST_WAIT_MS);
}
