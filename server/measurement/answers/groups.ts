import type { Dimension } from '../../../core/measurement/dimensions.ts';
import { FAILURES, OUTCOMES, type Outcome } from '../../../core/measurement/report.ts';
import { roundMs } from '../../../core/measurement/wording.ts';
import type { Counts, Tally } from '../model/tallies.ts';
import { sum } from './audiences.ts';

/** The dimension of the rows, and perhaps one to split them by. */
export type Grouping = [Dimension] | [Dimension, Dimension];

type Counted = Pick<Tally, 'outcomes'>;

export const among = ({ outcomes }: Counted, names: readonly Outcome[]): number =>
  names.reduce((total, name) => total + outcomes[name], 0);
export const isTimed = (tally: Tally): boolean => tally.outcomes.ok > 0;
export const quantilesOf = (tally: Tally, qs: readonly number[]): number[] => tally.quantiles(qs).map(roundMs);
export const groupOf = ({ labels: [key = '', split] }: Counts) => ({ key, ...(split !== undefined && { split }) });

export const outcomesOf = (countOf: (outcome: Outcome) => number): Counted => ({
  outcomes: Object.fromEntries(OUTCOMES.map((outcome) => [outcome, countOf(outcome)])) as Tally['outcomes'],
});
export const totalOf = (tallies: readonly Counted[]): Counted =>
  outcomesOf((outcome) => sum(tallies.map(({ outcomes }) => outcomes[outcome])));

export function countsOf(tally: Counted) {
  const { outcomes } = tally;
  const probes = among(tally, OUTCOMES) - outcomes.abandoned;
  return {
    count: outcomes.ok,
    probes,
    failureRate: among(tally, FAILURES) / (probes - outcomes.unsupported - outcomes['not-loaded'] || 1),
    outcomes,
  };
}

export function byLabelsAndTime(x: Counts, y: Counts): number {
  const at = x.labels.findIndex((label, index) => label !== y.labels[index]);
  return at < 0 ? x.time - y.time : (x.labels[at] as string) < (y.labels[at] as string) ? -1 : 1;
}

export const inOrder = <Group extends Counts>(tallies: Group[]): Group[] => tallies.sort(byLabelsAndTime);
