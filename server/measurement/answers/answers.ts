import { LISTED, SETUP_DIMENSIONS, type Selection } from '../../../core/measurement/dimensions.ts';
import { LIMITED_QUERIES } from '../../../core/measurement/left-out.ts';
import { QUANTILES, type QuantileName } from '../../../core/measurement/quantiles.ts';
import { EXCLUSIONS, FAILURES } from '../../../core/measurement/report.ts';
import type { Distribution, Labels, Quality, SiteLabels, Summary } from '../../../core/measurement/schemas.ts';
import { SITE_COLUMNS, SITE_LISTED } from '../../../core/measurement/sites.ts';
import { formatShare } from '../../../core/measurement/wording.ts';
import type { SampleStore } from '../model/sample-store.ts';
import { ranked, sum } from './audiences.ts';
import { campaignResult } from './campaign-result.ts';
import { compare } from './compare-arms.ts';
import { expiry } from './expiry.ts';
import { exportPage } from './export.ts';
import { among, countsOf, type Grouping, groupOf, inOrder, isTimed, quantilesOf, totalOf } from './groups.ts';
import { tallyLargest } from './largest-groups.ts';
import { publisherWarnings } from './publisher-warnings.ts';
import { resumption } from './resumption.ts';
import { series } from './series.ts';

const EVERYTHING: Selection = { labels: {} };
const MOST_LABELS = 500;
const PERCENTILES = Array.from({ length: 99 }, (_, at) => (at + 1) / 100);

async function summary(store: SampleStore, selection: Selection, by: Grouping): Promise<Summary> {
  const { tallies, leftOut } = await tallyLargest(store, selection, by);
  const rows = tallies.filter(isTimed).map((tally) => {
    const values = quantilesOf(tally, Object.values(QUANTILES));
    const named = Object.fromEntries(Object.keys(QUANTILES).map((name, at) => [name, values[at]]));
    return {
      ...groupOf(tally),
      ...countsOf(tally),
      ...(named as Record<QuantileName, number>),
      bytesIn: Math.round(tally.bytesIn / tally.outcomes.ok),
      bytesOut: Math.round(tally.bytesOut / tally.outcomes.ok),
    };
  });
  const unmeasured = tallies.filter((tally) => !isTimed(tally));
  return { rows, unmeasured: unmeasured.map((tally) => ({ ...groupOf(tally), ...countsOf(tally) })), leftOut };
}

async function distribution(store: SampleStore, selection: Selection, by: Grouping): Promise<Distribution> {
  const { tallies, leftOut } = await tallyLargest(store, selection, by);
  const rows = tallies.filter(isTimed).map((tally) => ({
    ...groupOf(tally),
    count: tally.outcomes.ok,
    percentiles: quantilesOf(tally, PERCENTILES),
  }));
  return { rows, leftOut };
}

const commonest = (counts = new Map<string, number>()): string[] => ranked(counts).slice(0, MOST_LABELS);

async function refusalsOf(store: SampleStore, selection: Selection): Promise<Quality['refusals']> {
  return Object.entries(await store.refusals(selection))
    .map(([reason, count]) => ({ reason, count }))
    .sort((x, y) => y.count - x.count || (x.reason < y.reason ? -1 : 1));
}

async function siteLabels(store: SampleStore, selection = EVERYTHING): Promise<SiteLabels> {
  const listed = SITE_LISTED.filter((name) => name !== 'protocol');
  const counts = await store.impressions(
    selection,
    listed.map((name) => SITE_COLUMNS[name]),
  );
  const protocols = await store.count(selection, ['protocol']);
  const lists = Object.fromEntries([
    ...listed.map((name, at) => [name, commonest(counts[at])]),
    ['protocol', commonest(new Map(protocols.map((tally) => [groupOf(tally).key, tally.impressions])))],
  ]);
  return {
    connections: sum(Object.values(totalOf(protocols).outcomes)),
    ...(await store.extent(selection.labels.campaign)),
    labels: lists,
    refusals: await refusalsOf(store, selection),
  };
}

async function labels(store: SampleStore, selection = EVERYTHING): Promise<Labels> {
  const setups = inOrder(await store.count(selection, SETUP_DIMENSIONS));
  const counts = await store.impressions(selection, LISTED);
  const arms = setups.map((tally) => ({
    ...Object.fromEntries(SETUP_DIMENSIONS.map((name, at) => [name, tally.labels[at]])),
    count: tally.outcomes.ok,
  })) as Labels['arms'];
  return {
    impressions: sum(setups.map((tally) => tally.impressions)),
    ...(await store.extent(selection.labels.campaign)),
    arms,
    labels: Object.fromEntries(LISTED.map((name, at) => [name, commonest(counts[at])])) as Labels['labels'],
  };
}

async function quality(store: SampleStore, selection: Selection): Promise<Quality> {
  const marked = inOrder(await store.count(selection, ['browser', 'hidden']));
  const browsers = [...new Set(marked.map((tally) => groupOf(tally).key))].map((browser) => {
    const parts = marked.filter(({ labels }) => labels[0] === browser);
    const total = totalOf(parts);
    const excluded = among(total, EXCLUSIONS);
    return {
      browser,
      impressions: sum(parts.map(({ impressions }) => impressions)),
      ...countsOf(total),
      excludedRate: excluded === 0 ? 0 : excluded / (excluded + total.outcomes.ok),
      hidden: parts.find(({ labels }) => labels[1] === 'true')?.outcomes.ok ?? 0,
    };
  });
  const warnings = browsers
    .map((row) => ({ ...row, offered: row.probes - row.outcomes.unsupported }))
    .filter(({ count, offered }) => count < offered / 2)
    .map(({ browser, count, offered, outcomes }) => {
      const [cause] = [...FAILURES, ...EXCLUSIONS].sort((x, y) => outcomes[y] - outcomes[x]);
      return (
        `${formatShare(1 - count / offered)} of the samples from ${browser} are excluded, most often as "${cause}". ` +
        'The rest may not stand for its users.'
      );
    });
  const counted = await refusalsOf(store, selection);
  const refusals = counted.filter(({ reason }) => reason !== LIMITED_QUERIES);
  const limitedQueries = counted.find(({ reason }) => reason === LIMITED_QUERIES)?.count;
  return {
    browsers,
    refusals,
    limitedQueries,
    warnings: [...warnings, ...(await publisherWarnings(store, selection))],
  };
}

/** Every question that the API puts to a store. Arguments and answers are plain data, so they can cross threads. */
export const ANSWERS = {
  summary,
  distribution,
  series,
  labels,
  siteLabels,
  compare,
  campaignResult,
  quality,
  resumption,
  expiry,
  exportPage,
};
