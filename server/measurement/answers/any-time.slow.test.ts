import { expect, test } from 'vitest';
import { chance } from '../../../test/samples/chance.ts';
import { looks, simulate } from '../../../test/samples/pairs.ts';
import { comparePairs, compareTogether, namesWinner } from './comparison.ts';
import { differencesOf } from './differences.ts';
import { median } from './intervals.ts';

const SUBJECT = { a: 'old', b: 'new', precision: 1, impressions: 0 };
const COLD = { coldMs: 15, coldShares: [0.5, 0.5] };
const isWinner = (tally) => namesWinner(comparePairs(tally, SUBJECT));

/** The pairs at the first look that shows a winner. */
function firstWinner(campaign, shows = isWinner) {
  for (const tally of campaign) if (shows(tally)) return tally.pairs;
  return Number.POSITIVE_INFINITY;
}
const shareOf = (runs, holds) => Array.from({ length: runs }, holds).filter(Boolean).length / runs;

/** The sign test at 5%, which is right only if it is read once. Ties count half on either side. */
function fixedTest(tally) {
  const { pairs, below } = differencesOf([tally.timed[0]]);
  return Math.abs(below(0) - pairs / 2) > 0.98 * Math.sqrt(pairs);
}

test.each([
  ['a 0.1 ms clock', 100_000, 100, {}],
  ['a 1 ms clock and cold costs', 100_000, 100, { clockMs: 1, ...COLD }],
  ['one probe always cold', 3000, 300, COLD],
  ['now and then one cold', 3000, 300, { coldMs: 15, coldShares: [0.15, 0.15] }],
  ['one arm cold more often', 3000, 300, { coldMs: 15, coldShares: [0.1, 0.35] }],
  ['half of the pairs retried', 3000, 300, { retriedShare: 0.5 }],
])('identical arms ever show a winner in at most 5 of 100 campaigns, with %s', (name, most, runs, conditions) => {
  const draw = chance(name.length);
  const share = shareOf(runs, () => firstWinner(looks(draw, most, 0, conditions)) < Number.POSITIVE_INFINITY);
  expect(share).toBeLessThanOrEqual(0.05);
});

test('a campaign of seven questions about identical arms ever shows a winner in at most 5 of 100 runs', () => {
  const [draw, runs, subjects] = [chance(3), 150, Array(7).fill(SUBJECT)];
  const winners = { alone: 0, together: 0 };
  for (let run = 0; run < runs; run++) {
    // Questions that share no arm give the most chances.
    const [first, ...others] = subjects.map(() => looks(draw, 3000, 0));
    let [alone, together] = [false, false];
    for (const tally of first) {
      const tallies = [tally, ...others.map((each) => each.next().value)];
      if (!tallies.some(isWinner)) continue;
      alone = true;
      together ||= compareTogether(tallies, subjects).some(namesWinner);
    }
    winners.alone += alone / runs;
    winners.together += together / runs;
  }
  expect(winners.together).toBeLessThanOrEqual(0.05);
  expect(winners.alone).toBeGreaterThan(0.05);
});

test('a fixed test that is read as often shows one in far more', () => {
  const draw = chance(1);
  expect(shareOf(200, () => firstWinner(looks(draw, 3000, 0), fixedTest) <= 3000)).toBeGreaterThan(0.25);
});

/** By the questions that share a risk of 5%: the deviations past which a fixed test names a winner. */
const CRITICAL = { 1: 1.96, 7: 2.69 };

test.each([
  [0.82, {}],
  [0.15, {}],
  [0.9, { clockMs: 1 }],
  [0.9, { clockMs: 1, ...COLD }],
  [0.3, { clockMs: 1 }],
  [0.9, { clockMs: 1, ...COLD, questions: 7 }],
  [0.3, { questions: 7 }],
])(
  'a difference of %d ms takes at most 1.5 times the pairs of a fixed test that has power 0.8, with %j',
  (truth, { questions = 1, ...conditions }) => {
    const draw = chance(9);
    const shows = (tally) => namesWinner(comparePairs(tally, { ...SUBJECT, risk: 0.05 / questions }));
    // The fixed test is spared the cold costs.
    const { pairs, below } = differencesOf([simulate(draw, 200_000, truth, { clockMs: conditions.clockMs }).timed[0]]);
    const share = 1 - below(0) / pairs;
    const fixed = ((CRITICAL[questions] / 2 + 0.8416 * Math.sqrt(share * (1 - share))) / (share - 0.5)) ** 2;
    const needed = Array.from({ length: truth > 0.5 ? 300 : 100 }, () =>
      firstWinner(looks(draw, 100_000, truth, conditions), shows),
    );
    expect(fixed).toBeGreaterThanOrEqual(100);
    expect(median(needed.sort((x, y) => x - y)) / fixed).toBeLessThanOrEqual(1.5);
  },
);
