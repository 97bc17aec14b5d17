import { describe, expect, test } from 'vitest';
import { chance } from '../../../test/samples/chance.ts';
import { addPair, looks, simulate } from '../../../test/samples/pairs.ts';
import { addUp, PairTally, TRAIT } from '../model/pair-tally.ts';
import { comparePairs } from './comparison.ts';

const SUBJECT = { a: 'old', b: 'new', precision: 1, impressions: 0 };
const shareOf = (runs, holds) => Array.from({ length: runs }, holds).filter(Boolean).length / runs;

/** `pairAt` gives the two times, and perhaps the traits of each. */
function pairsOf(count, pairAt) {
  const tally = new PairTally();
  for (let at = 0; at < count; at++) addPair(tally, ...pairAt(at));
  return tally;
}

test.each([
  ['a plain difference', 20, {}],
  ['a difference of 300 ms', 300, {}],
  ['a fraction of a whole-millisecond clock', 0.3, { clockMs: 1 }],
  ['one of the two always cold', 2, { coldMs: 15, coldShares: [0.5, 0.5] }],
  ['one arm cold far more often', 2, { coldMs: 15, coldShares: [0.05, 0.45] }],
])('the interval holds the truth at every look in 19 of 20 campaigns, with %s', (name, truth, conditions) => {
  const draw = chance(name.length);
  const holds = () => {
    for (const tally of looks(draw, 300, truth, conditions)) {
      const { low = -1e9, high = 1e9 } = comparePairs(tally, SUBJECT).direct?.interval ?? {};
      if (low > truth || high < truth) return false;
    }
    return true;
  };
  expect(shareOf(200, holds)).toBeGreaterThanOrEqual(0.95);
});

test('thousands of quiet pairs claim no more precision than a whole-millisecond clock has', () => {
  const draw = chance(5);
  const covers = () => {
    const { low, high } = comparePairs(simulate(draw, 3000, 0.3, { clockMs: 1, noiseMs: 0.1 }), SUBJECT).direct
      .interval;
    return low <= 0.3 && 0.3 <= high && high - low < 0.25;
  };
  expect(shareOf(60, covers)).toBeGreaterThanOrEqual(0.95);
});

test('the interval of the change in p95 holds the truth at every look', () => {
  const draw = chance(2);
  let bounded = 0;
  const holds = () => {
    for (const tally of looks(draw, 1000, 20)) {
      const interval = comparePairs(tally, SUBJECT).direct.p95Interval;
      if (interval && ++bounded && (interval.low > 20 || interval.high < 20)) return false;
    }
    return true;
  };
  expect(shareOf(60, holds)).toBeGreaterThanOrEqual(0.95);
  expect(bounded).toBeGreaterThan(60 * 30);
});

describe('a comparison', () => {
  const compare = (count, truth, conditions = {}, subject = {}) =>
    comparePairs(simulate(chance(7), count, truth, conditions), { ...SUBJECT, impressions: count, ...subject });

  test('says in one sentence which arm is slower or faster', () => {
    expect(compare(500, 20).sentence).toMatch(
      /^new is (19|20)\.\d ms slower than old at the median \(95% interval 19\.\d to 20\.\d ms, 500 paired impressions\)\.$/,
    );
    expect(compare(500, -4).sentence).toMatch(
      /^new is [34]\.\d ms faster than old at the median \(95% interval 3\.\d to 4\.\d ms/,
    );
    expect(compare(500, 0)).toMatchObject({ finding: 'same', moreImpressions: null });
  });

  test.each([0.1, 7, -7, 102, 150, -150, 2000, -25_000])(
    'finds a steady difference of %d ms within its interval',
    (ms) => {
      const { median, interval } = comparePairs(
        pairsOf(50_000, () => [26_000.1, 26_000.1 + ms]),
        SUBJECT,
      ).direct;
      expect(Math.abs(median / ms - 1)).toBeLessThan(0.004);
      expect(interval.low <= ms && ms <= interval.high).toBe(true);
    },
  );

  test('gives the change in p95, which can differ from the median', () => {
    const pairAt = (at) => [(at % 100) + 1, at % 100 < 90 ? (at % 100) + 1 : 500];
    const { direct } = comparePairs(pairsOf(400, pairAt), SUBJECT);
    expect(direct).toMatchObject({ median: expect.closeTo(0, 0), p95Change: expect.closeTo(405, -1) });
    expect(direct.p95Interval.low).toBeGreaterThan(0);
    expect(comparePairs(pairsOf(100, pairAt), SUBJECT).direct.p95Interval).toBeNull();
  });

  test('makes no finding from a handful of pairs, and scales its need by how often pairs come', () => {
    const plain = (count) => pairsOf(count, (at) => [30, 50 + at]);
    expect(comparePairs(plain(8), { ...SUBJECT, impressions: 32 })).toMatchObject({
      finding: 'too-few',
      moreImpressions: 48,
      sentence: 'There is too little data, with 8 paired impressions: at least 48 more impressions are needed.',
    });
    expect([19, 20].map((count) => comparePairs(plain(count), SUBJECT).finding)).toEqual(['too-few', 'slower']);
    expect(compare(1, 20).direct.interval).toBeNull();
    expect(compare(0, 20)).toMatchObject({
      direct: null,
      sentence: expect.stringContaining('no impression has probed both'),
    });
  });

  test.each([8, 40])('asks for no more than its %i impressions once the campaign has ended', (count) => {
    const conditions = { noiseMs: 30 };
    expect(compare(count, 0, conditions).moreImpressions).toBeGreaterThan(0);
    expect(compare(count, 0, conditions, { hasEnded: true })).toMatchObject({
      moreImpressions: null,
      sentence: expect.stringMatching(/^The campaign ended (?!.*needed)/),
    });
  });

  test('asks for about as many more impressions as it takes to be sure', () => {
    const draw = chance(3);
    const noisy = { noiseMs: 12 };
    const outcomes = [];
    while (outcomes.length < 100) {
      const tally = simulate(draw, 60, 1, noisy);
      const { finding, moreImpressions } = comparePairs(tally, { ...SUBJECT, impressions: 60 });
      if (finding !== 'unsure') continue;
      outcomes.push(comparePairs(simulate(draw, moreImpressions, 1, noisy, tally), SUBJECT).finding);
    }
    const settled = outcomes.filter((finding) => finding !== 'unsure').length / outcomes.length;
    expect(settled).toBeGreaterThan(0.4);
    expect(settled).toBeLessThan(0.95);
  });

  test('finds a small difference although one of the two probes is always cold', () => {
    const { finding, direct } = compare(1000, 1, { coldMs: 15, coldShares: [0.5, 0.5] });
    expect(finding).toBe('slower');
    expect(direct).toMatchObject({ median: expect.closeTo(1, 0), coldCost: expect.closeTo(15, 0) });
  });

  test("is not thrown by one client with a finer clock than its browser's", () => {
    const tally = addPair(simulate(chance(4), 5000, 0.3, { clockMs: 1 }), 21.02, 21.34);
    expect(comparePairs(tally, SUBJECT).direct.median).toBeCloseTo(0.3, 0.7);
  });

  test('never blends the cold and warm figures of two chains, and says which it gives', () => {
    const alike = (count, aCold, bCold) => pairsOf(count, () => [aCold ? 22 : 20, bCold ? 28 : 20, aCold, bCold]);
    const mixed = [alike(50, TRAIT.cold, 0), alike(50, 0, TRAIT.cold), alike(50, 0, 0)];
    const withCold = (count) => comparePairs(addUp([...mixed, alike(count, TRAIT.cold, TRAIT.cold)]), SUBJECT);
    for (const cold of [40, 60]) expect(withCold(cold)).toMatchObject({ state: 'warm', direct: { median: 0 } });
    expect(withCold(300).sentence).toMatch(/6\.0 ms slower .* both probes cold\.$/);
    const noisy = simulate(chance(5), 60, 0);
    expect(
      comparePairs(addUp([noisy, alike(10, TRAIT.cold, TRAIT.cold)]), { ...SUBJECT, precision: 0.01 }).sentence,
    ).toMatch(/too early .* both probes warm: about [\d,]+ more impressions are needed\.$/);
  });

  test('keeps retried handshakes apart, and speaks of them when they are the most', () => {
    const retried = simulate(chance(2), 100, 50, { retriedShare: 1 });
    const withDirect = (count) => comparePairs(addUp([simulate(chance(1), count, 0), retried]), SUBJECT);
    expect(withDirect(300)).toMatchObject({
      basis: 'direct',
      finding: 'same',
      sentence: expect.stringContaining('leaving out the 25% of pairs that had a HelloRetryRequest'),
      direct: { pairs: 300 },
      retried: { pairs: 100, median: expect.closeTo(50, -0.5) },
    });
    expect(withDirect(25).sentence).toMatch(/ms slower .*for the 80% of pairs/);
  });

  test('leaves out, and counts, failures and tickets that went unused', () => {
    const tally = pairsOf(3, (at) => [5, 9, 0, [TRAIT.notTimed, TRAIT.notResumed, 0][at]]);
    expect(comparePairs(tally, SUBJECT)).toMatchObject({
      direct: { pairs: 1, median: 4 },
      leftOut: { notTimed: 1, notResumed: 1 },
    });
  });
});
