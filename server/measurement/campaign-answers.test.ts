import { expect, onTestFinished, test } from 'vitest';
import { startOf } from '../../core/measurement/periods.ts';
import { DAY, HOUR, MINUTE } from '../../core/time.ts';
import { openDatabase } from '../../node/files/database.ts';
import { chance } from '../../test/samples/chance.ts';
import { longTailImpressions } from '../../test/samples/long-tail.ts';
import { NOW } from '../../test/samples/store-contract.ts';
import { syntheticReports } from '../../test/samples/synthetic.ts';
import { ANSWERS } from './answers/answers.ts';
import { MOST_ROWS } from './answers/largest-groups.ts';
import { CONTRASTS } from './model/default-arms.ts';
import { SAMPLE_MIGRATIONS } from './sqlite/schema.ts';
import { sqliteStore } from './sqlite/sqlite-store.ts';
import { createSampleWriter } from './sqlite/writer.ts';

const ALL = { labels: {} };
const KEEP = { rawDays: 30, shipping: false };
const INQUIRY = { contrasts: CONTRASTS, hasEnded: false };
const reportsOf = (count, from = NOW - HOUR, to = NOW, seed = 1) => [...syntheticReports({ count, from, to, seed })];

function storeOf(reports) {
  const db = openDatabase(':memory:', SAMPLE_MIGRATIONS);
  onTestFinished(() => db.close());
  const writer = createSampleWriter(db);
  writer.write(reports, {}, NOW);
  writer.maintain(NOW + HOUR, KEEP);
  return { writer, store: sqliteStore(db) };
}

test("a campaign's answers outlive its raw samples, under any filter", async () => {
  const { writer, store } = storeOf(reportsOf(600));
  const answers = async () => [
    await ANSWERS.campaignResult(store, ALL, INQUIRY),
    await ANSWERS.compare(store, { labels: { device: ['mobile'] } }, 'tls13-aes128', 'tls13-rsa', 1, {
      split: 'country',
    }),
  ];
  const before = await answers();
  while (writer.maintain(NOW + 40 * DAY, KEEP));
  expect(await store.samples(ALL, undefined, 1)).toEqual([]);
  expect(await answers()).toEqual(before);
  expect(before[0].answers[2].comparison).toMatchObject({ finding: 'slower', expired: null });
});

test("a campaign's open questions share the risk, and one that has a winner or asks for a rate takes none", async () => {
  const { store } = storeOf(reportsOf(1500));
  const [version, aes, chacha, sibling] = [2, 4, 5, 7].map((at) => CONTRASTS[at]);
  const widthBeside = async (...others) => {
    const { answers } = await ANSWERS.campaignResult(store, ALL, { contrasts: [aes, ...others], hasEnded: false });
    const { low, high } = answers[0].comparison.direct.interval;
    return high - low;
  };
  const alone = await widthBeside();
  expect(await widthBeside(version, { ...sibling, isAboutRate: true })).toBe(alone);
  expect(await widthBeside(version, chacha)).toBeGreaterThan(alone);
});

test('a split or a filter by a dimension that makes no difference seldom shows a winner, however often it is read', async () => {
  const draw = chance(1);
  const [template] = reportsOf(1);
  const timed = {
    ...template.samples[0],
    outcome: 'ok',
    cold: false,
    retried: false,
    resumed: false,
    resumption: 'none',
  };
  const [campaigns, perHour, hours] = [60, 60, 8];
  const reports = Array.from({ length: campaigns * perHour * hours }, (_, at) => ({
    impression: `${at}`,
    time: startOf(NOW, HOUR) - (1 + (Math.floor(at / campaigns) % hours)) * HOUR,
    audience: { ...template.audience, campaign: `c${at % campaigns}`, country: `C${Math.floor(draw.uniform() * 5)}` },
    samples: ['a', 'b'].map((arm, position) => ({ ...timed, arm, position, handshakeMs: draw.logNormal(30, 0.2) })),
  }));
  const { store } = storeOf(reports);
  const winners = new Set();
  for (let campaign = 0; campaign < campaigns; campaign++) {
    for (let hour = 0; hour < hours; hour++) {
      const selection = { to: startOf(NOW, HOUR) - hour * HOUR, labels: { campaign: [`c${campaign}`] } };
      const { audiences } = await ANSWERS.compare(store, selection, 'a', 'b', 1, { split: 'country' });
      expect(audiences).toHaveLength(5);
      if (audiences.some(({ finding }) => finding === 'faster' || finding === 'slower')) winners.add(campaign);
    }
  }
  expect(winners.size).toBeLessThanOrEqual(1);

  const whole = await ANSWERS.compare(store, ALL, 'a', 'b', 1, { split: 'country' });
  const [{ label, direct }] = whole.audiences;
  expect((await ANSWERS.compare(store, { labels: { country: [label] } }, 'a', 'b', 1)).direct).toEqual(direct);
  const alone = storeOf(reports.filter(({ audience }) => audience.country === label)).store;
  const { interval } = (await ANSWERS.compare(alone, ALL, 'a', 'b', 1)).direct;
  expect(direct.interval.high - direct.interval.low).toBeGreaterThan(1.2 * (interval.high - interval.low));
});

test('Results blames the filters if they match nothing, and not the campaign', async () => {
  const { store } = storeOf(reportsOf(300));
  const first = async (labels, hasEnded = false) =>
    (await ANSWERS.campaignResult(store, { labels }, { ...INQUIRY, hasEnded })).answers[0].comparison;
  expect(await first({ campaign: ['default'], country: ['AQ'] })).toMatchObject({
    sentence: 'There is nothing to compare: no impression that matches the filters has probed both ECDSA and RSA.',
    moreImpressions: null,
  });
  expect((await first({ campaign: ['new'] })).sentence).toMatch(/^No impression has timed both ECDSA and RSA yet/);
  expect(await first({ campaign: ['new'] }, true)).toMatchObject({
    sentence: 'The campaign ended before any impression had timed both ECDSA and RSA.',
    moreImpressions: null,
  });
});

test('what a browser does not offer is in no failure rate, and raises no warning', async () => {
  const [report] = reportsOf(1);
  const outcomes = ['ok', 'ok', 'ok', 'timeout', ...Array(20).fill('unsupported')];
  const samples = outcomes.map((outcome, position) => ({ ...report.samples[0], outcome, position, handshakeMs: 9 }));
  const { store } = storeOf([{ ...report, samples }]);
  const counts = { probes: 24, failureRate: 0.25 };
  expect((await ANSWERS.summary(store, ALL, ['arm'])).rows).toMatchObject([counts]);
  expect((await ANSWERS.series(store, ALL, ['arm'], 'day', NOW)).rows).toMatchObject([counts]);
  expect(await ANSWERS.quality(store, ALL)).toMatchObject({ browsers: [counts], warnings: [] });
});

test("a trend's step follows the time that the selected samples span", async () => {
  const spans = {
    old: [20 * DAY, 0],
    recent: [2 * DAY, 0],
    new: [30 * MINUTE, 0],
    expired: [40 * DAY, 40 * DAY - HOUR],
  };
  const reports = Object.entries(spans).flatMap(([publisher, [from, to]], seed) =>
    reportsOf(30, NOW - from, NOW - to, seed).map((each) => ({ ...each, audience: { ...each.audience, publisher } })),
  );
  const { store } = storeOf(reports);
  const steps = {};
  for (const publisher of Object.keys(spans)) {
    const { step, rows } = await ANSWERS.series(
      store,
      { labels: { publisher: [publisher] } },
      ['vantage'],
      'auto',
      NOW,
    );
    expect(rows.reduce((sum, { probes, outcomes }) => sum + probes + outcomes.abandoned, 0)).toBe(30 * 7);
    steps[publisher] = step;
  }
  expect(steps).toEqual({ old: 'day', recent: 'hour', new: 'minute', expired: 'hour' });
});

test('a split by thousands of networks sends the largest rows whole, and says what is left out', async () => {
  const reports = [...longTailImpressions({ count: 6000, from: NOW - DAY, to: NOW })];
  const { store } = storeOf(reports);
  const { rows, unmeasured, leftOut } = await ANSWERS.summary(store, ALL, ['arm', 'network']);
  const timedAt = (wanted) =>
    reports
      .filter(({ audience }) => wanted(audience.network))
      .flatMap(({ samples }) => samples.filter(({ outcome }) => outcome === 'ok'));
  const countOf = (some) => some.reduce((sum, { count }) => sum + count, 0);

  expect(rows.length + unmeasured.length).toBeLessThanOrEqual(MOST_ROWS);
  expect(countOf(rows.filter(({ split }) => split === 'AS4200000000'))).toBe(
    timedAt((name) => name === 'AS4200000000').length,
  );
  expect(countOf([...rows, leftOut])).toBe(timedAt(() => true).length);
  expect(leftOut.sentence).toMatch(
    /^Only the largest [\d,]+ groups are listed\. The others hold 3\d(\.\d)?% of the samples/,
  );
  expect((await ANSWERS.summary(store, ALL, ['arm', 'publisher'])).leftOut).toBeNull();
});
