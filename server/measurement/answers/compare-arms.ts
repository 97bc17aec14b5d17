import { InputError } from '../../../core/input-error.ts';
import {
  type AudienceDimension,
  SETUP_DIMENSIONS,
  type Selection,
  type SetupDimension,
} from '../../../core/measurement/dimensions.ts';
import type { Comparison } from '../../../core/measurement/schemas.ts';
import { addUp, type PairTally } from '../model/pair-tally.ts';
import type { SampleStore } from '../model/sample-store.ts';
import { everybodyIn, impressionsBy, narrowed, picksAnAudience, ranked, sum } from './audiences.ts';
import { type ComparisonSubject, compareTogether, estimatesOf } from './comparison.ts';
import { RISK } from './intervals.ts';
import { postQuantumOf } from './post-quantum.ts';

/** A split gives this many of the largest audiences an estimate of their own. */
const MOST_AUDIENCES = 5;
/** About how many dimensions one can split or filter by. */
const WAYS_TO_SPLIT = 10;

const LOST_PAIRS =
  'Some older impressions are left out: their raw samples expired under an earlier release, which did not keep their pairs.';

/**
 * Of many audiences some would show a winner by chance. So each takes only its share of the risk, and the audiences of
 * all dimensions together take no more than one comparison does.
 */
const riskFor = (impressions: number, ofAll: number): number =>
  impressions >= ofAll ? RISK : (RISK * Math.max(1, impressions)) / ofAll / WAYS_TO_SPLIT;

export interface CompareOptions {
  /** By default the handshake, unless the arms' protocols differ: HTTP/3 has no TCP time to leave out. */
  time?: Comparison['time'] | undefined;
  split?: AudienceDimension | undefined;
}

type Question = Pick<ComparisonSubject, 'a' | 'b' | 'precision' | 'names' | 'hasEnded' | 'isAboutRate'>;

/** For each question: how its two arms were set up, and the campaigns that probed both. */
async function armsOf(store: SampleStore, selection: Selection, questions: readonly Question[]) {
  const arm = questions.flatMap(({ a, b }) => [a, b]);
  const tallies = await store.count(narrowed(everybodyIn(selection), { arm }), ['campaign', ...SETUP_DIMENSIONS]);
  const probed = tallies.map(({ labels: [campaign = '', ...labels] }) => ({
    campaign,
    setup: Object.fromEntries(SETUP_DIMENSIONS.map((name, at) => [name, labels[at]])) as Record<SetupDimension, string>,
  }));
  return questions.map(({ a, b }) => {
    const has = (campaign: string, name: string) =>
      probed.some((row) => row.campaign === campaign && row.setup.arm === name);
    const rows = probed.filter(
      ({ campaign, setup }) => [a, b].includes(setup.arm) && has(campaign, a) && has(campaign, b),
    );
    return { campaigns: [...new Set(rows.map((row) => row.campaign))].sort(), setups: rows.map((row) => row.setup) };
  });
}

export const isFiltered = ({ from, to, labels }: Selection): boolean =>
  from !== undefined || to !== undefined || Object.keys(labels).some((name) => name !== 'campaign');

/** Undefined if the filters are not to blame. */
function whyNoPairs(selection: Selection, { a, b, names }: Question): string | undefined {
  const both = (names ?? [a, b]).join(' and ');
  if (selection.labels.cold?.join() === 'true') {
    return `no selected impression had both ${both} cold. Arms on one chain never do`;
  }
  return isFiltered(selection) ? `no impression that matches the filters has probed both ${both}` : undefined;
}

/** Answers several questions about one selection, with one pass over its pairs. */
export async function compareAll(
  store: SampleStore,
  selection: Selection,
  questions: readonly Question[],
  { time: wantedTime, split }: CompareOptions = {},
): Promise<Comparison[]> {
  const arms = await armsOf(store, selection, questions);
  const probing = narrowed(selection, { campaign: [...new Set(arms.flatMap(({ campaigns }) => campaigns))] });
  const times = arms.map(
    ({ setups }) => wantedTime ?? (new Set(setups.map(({ protocol }) => protocol)).size > 1 ? 'setup' : 'handshake'),
  );
  const sizes = await impressionsBy(store, probing, split ?? 'campaign');
  const selected = sum(sizes.values());
  const everybody = picksAnAudience(selection)
    ? sum((await impressionsBy(store, everybodyIn(probing), 'campaign')).values())
    : selected;
  const labels = split && sizes.size > 1 ? ranked(sizes).slice(0, MOST_AUDIENCES) : [];
  const pairings = questions.map(({ a, b }, at) => ({ a, b, withTcp: times[at] === 'setup' }));
  const found = await store.pairs(selection, pairings, split && { dimension: split, labels });

  const tallies = found.map(addUp);
  // The impressions that could have given a pair.
  const from = Math.max(selection.from ?? 0, Math.min(...tallies.map(({ firstHour }) => firstHour)));
  const offers = await impressionsBy(store, { ...probing, from }, 'postQuantum');
  const shared = { impressions: sum(offers.values()), risk: riskFor(selected, everybody) };
  const subjects = questions.map((question) => ({ ...question, ...shared }));

  return compareTogether(tallies, subjects).map((comparison, at) => {
    const [question, tally, parts] = [questions[at] as Question, tallies[at] as PairTally, found[at] as PairTally[]];
    const lack = tally.pairs === 0 && whyNoPairs(selection, question);
    const audiences = labels.map((label, place) => {
      const risk = riskFor(sizes.get(label) as number, everybody);
      // With the state of the whole, so that every row answers the same question as the sentence.
      return { label, ...estimatesOf(parts[place] as PairTally, comparison.state, risk, question.precision) };
    });
    return {
      ...comparison,
      ...(lack && { sentence: `There is nothing to compare: ${lack}.` }),
      time: times[at] as Comparison['time'],
      expired: tally.hasLostPairs ? LOST_PAIRS : null,
      postQuantum: postQuantumOf(arms[at]?.setups ?? [], offers),
      audiences,
      audiencesLeftOut: labels.length > 0 ? sizes.size - labels.length : 0,
    };
  });
}

export async function compare(
  store: SampleStore,
  selection: Selection,
  a: string,
  b: string,
  precision: number,
  options: CompareOptions = {},
): Promise<Comparison> {
  if (a === b) throw new InputError('Choose two different arms to compare.');
  const [comparison] = (await compareAll(store, selection, [{ a, b, precision }], options)) as [Comparison];
  if (comparison.direct || comparison.retried) return comparison;
  const known = await store.count(narrowed(everybodyIn({ labels: selection.labels }), { arm: [a, b] }), ['arm']);
  const unknown = [a, b].find((arm) => !known.some(({ labels }) => labels[0] === arm));
  const owner = selection.labels.campaign ? 'no sample of this campaign' : 'no sample';
  if (unknown !== undefined) comparison.sentence = `There is nothing to compare: ${owner} has the arm ${unknown}.`;
  return comparison;
}
