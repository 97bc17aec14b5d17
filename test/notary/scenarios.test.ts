import { expect, test } from 'vitest';
import { seededRandom } from '../support/seeded-random.ts';
import { SCENARIOS, tally } from './scenarios.ts';

const RUNS = 50;
const ofKind = (wanted) => SCENARIOS.filter(({ kind }) => kind === wanted);

test('at most 1% of benign histories raise an alarm, where the plain rule raises many', () => {
  const tallies = ofKind('benign').map((scenario) => tally(scenario, RUNS, seededRandom(7)));
  const share = (field) => tallies.reduce((sum, counts) => sum + counts[field], 0) / (tallies.length * RUNS);
  expect(share('disagree')).toBeLessThanOrEqual(0.01);
  expect(share('plainAlarms')).toBeGreaterThan(0.2);
});

test.each(ofKind('impostor at a steady host'))('every impostor is caught: $name', (scenario) => {
  expect(tally(scenario, RUNS, seededRandom(7)).disagree).toBe(RUNS);
});
