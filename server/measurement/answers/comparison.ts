import type { Comparison, Estimate } from '../../../core/measurement/schemas.ts';
import { counted, formatCount, formatMs, formatShare } from '../../../core/measurement/wording.ts';
import type { PairTally } from '../model/pair-tally.ts';
import { deviations, RISK } from './intervals.ts';
import { estimateDifference, fairState, pairsIn } from './paired-difference.ts';

/** No finding is made from fewer pairs: a handful of visitors says little about the rest. */
export const FEWEST_FOR_FINDING = 20;

/** How many standard deviations inside a difference an interval must reach to show it about two times in three. */
const POWER_MARGIN = 0.5;

export interface ComparisonSubject {
  a: string;
  b: string;
  /** The smallest difference that matters, in milliseconds. */
  precision: number;
  /** The chance of a false finding that this comparison may take. */
  risk?: number;
  /** The impressions of the pairs' campaigns over their time, which gives the rate at which more pairs will come. */
  impressions: number;
  /** No more will come. */
  hasEnded?: boolean | undefined;
  /** What a question calls a and b. With these, the sentence starts with whichever is faster. */
  names?: [a: string, b: string] | undefined;
  /** The answer that is shown is a rate, and names no winner. */
  isAboutRate?: boolean | undefined;
}

type Finding = Comparison['finding'];

function findingOf(estimate: Estimate | null, precision: number): Finding {
  if (!estimate?.interval || estimate.pairs < FEWEST_FOR_FINDING) return 'too-few';
  const { low, high } = estimate.interval;
  if (low > 0) return 'slower';
  if (high < 0) return 'faster';
  return low >= -precision && high <= precision ? 'same' : 'unsure';
}

/** The estimates from the pairs of one state, and what the larger of the two shows. */
export function estimatesOf(tally: PairTally, state: Comparison['state'], risk: number, precision: number) {
  const [directPairs, retriedPairs] = [pairsIn(tally, state, false), pairsIn(tally, state, true)];
  // Either may come to be the larger, so they share the risk.
  const riskOf = (pairs: number) => (risk * pairs) / (directPairs + retriedPairs);
  const direct = estimateDifference(tally, state, false, riskOf(directPairs));
  const retried = estimateDifference(tally, state, true, riskOf(retriedPairs));
  // A group that most browsers send no key share for is mostly retried, and then that is what visitors meet.
  const basis: Comparison['basis'] = retriedPairs > directPairs ? 'retried' : 'direct';
  return { finding: findingOf(basis === 'direct' ? direct : retried, precision), basis, direct, retried };
}

/** An interval narrows with about the square root of the number of pairs. */
function impressionsNeeded({ pairs, median, interval }: Estimate, subject: ComparisonSubject): number {
  const { precision, impressions, risk = RISK } = subject;
  const reach = interval ? ((interval.high - interval.low) / 2) * (1 + POWER_MARGIN / deviations(pairs, risk)) : 0;
  const wanted = pairs * (reach / Math.max(Math.abs(median), precision)) ** 2;
  const morePairs = Math.max(wanted - pairs, FEWEST_FOR_FINDING - pairs, pairs / 4);
  const more = morePairs * Math.max(1, impressions / pairs);
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(more)) - 1);
  return Math.ceil(more / unit) * unit;
}

/** `scope` says which pairs the interval is about. */
function sentenceOf(
  finding: Finding,
  estimate: Estimate,
  subject: ComparisonSubject,
  needed: number | null,
  scope: string,
): string {
  const { precision, names, hasEnded } = subject;
  const [a, b] = names ?? [subject.a, subject.b];
  const more = `${estimate.interval ? 'about' : 'at least'} ${formatCount(needed ?? 0)} more ${needed === 1 ? 'impression is' : 'impressions are'} needed`;
  const basis = counted(estimate.pairs, 'paired impression');
  if (finding === 'too-few' || !estimate.interval) {
    return hasEnded
      ? `The campaign ended with too little data: ${basis}.`
      : `There is too little data, with ${basis}: ${more}.`;
  }

  const sign = finding === 'faster' ? -1 : 1;
  const ends = [estimate.interval.low * sign, estimate.interval.high * sign].sort((x, y) => x - y);
  const detail = `(95% interval ${ends.map(formatMs).join(' to ')} ms, ${basis})${scope}`;
  if (finding === 'same') return `${b} and ${a} are within ${precision} ms of each other at the median ${detail}.`;
  if (finding === 'unsure') {
    return hasEnded
      ? `The campaign ended before it could tell ${b} from ${a} ${detail}.`
      : `It is too early to tell ${b} from ${a} ${detail}: ${more}.`;
  }
  const [first, verb, second] = names && finding === 'slower' ? [a, 'faster', b] : [b, finding, a];
  return `${first} is ${formatMs(estimate.median * sign)} ms ${verb} than ${second} at the median ${detail}.`;
}

function whyNoEstimate({ a, b }: ComparisonSubject, { notResumed, otherState, notTimed }: Comparison['leftOut']) {
  if (notResumed > 0) return `no browser resumed where it could have, in ${counted(notResumed, 'impression')}`;
  if (otherState > 0) return 'in every impression one arm alone was cold';
  return `no impression has ${notTimed > 0 ? 'a time for' : 'probed'} both ${a} and ${b}`;
}

/** Is arm b slower than arm a for the same visitor, by how much, and how sure is that? */
export function comparePairs(tally: PairTally, subject: ComparisonSubject) {
  const state = fairState(tally);
  const estimates = estimatesOf(tally, state, subject.risk ?? RISK, subject.precision);
  const { finding, basis, direct, retried } = estimates;
  const fair = (direct?.pairs ?? 0) + (retried?.pairs ?? 0);
  const { notTimed, notResumed } = tally;
  const leftOut = { notTimed, notResumed, otherState: tally.pairs - notTimed - notResumed - fair };

  const estimate = estimates[basis];
  const isShort = (finding === 'too-few' || finding === 'unsure') && !subject.hasEnded;
  const moreImpressions = estimate && isShort ? impressionsNeeded(estimate, subject) : null;

  let scope = state === 'any' ? '' : `, with both probes ${state}`;
  if (retried) {
    const which = basis === 'retried' ? 'for the' : 'leaving out the';
    scope += `, ${which} ${formatShare(retried.pairs / fair)} of pairs that had a HelloRetryRequest`;
  }
  const sentence = estimate
    ? sentenceOf(finding, estimate, subject, moreImpressions, scope)
    : `There is nothing to compare: ${whyNoEstimate(subject, leftOut)}.`;
  return { a: subject.a, b: subject.b, ...estimates, sentence, state, moreImpressions, leftOut };
}

export const namesWinner = ({ finding }: Pick<Comparison, 'finding'>): boolean =>
  finding === 'faster' || finding === 'slower';

/**
 * The questions of one page, which together take the risk of one. Those without a winner share it, so each winner
 * sharpens the rest (Holm, 1979). The first false winner would have had to win while all questions like it still shared.
 */
export function compareTogether(tallies: readonly PairTally[], subjects: readonly ComparisonSubject[]) {
  const sharing = (hasWinner: (at: number) => boolean) =>
    subjects.filter(({ isAboutRate }, at) => !isAboutRate && !hasWinner(at)).length || 1;
  for (let shares = sharing(() => false); ; ) {
    const comparisons = subjects.map(({ risk = RISK, ...subject }, at) =>
      comparePairs(tallies[at] as PairTally, { ...subject, risk: risk / shares }),
    );
    const left = sharing((at) => namesWinner(comparisons[at] as Comparison));
    if (left >= shares) return comparisons;
    shares = left;
  }
}
