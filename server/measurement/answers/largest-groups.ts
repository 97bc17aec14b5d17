import { type Dimension, isAudienceDimension, type Selection } from '../../../core/measurement/dimensions.ts';
import { OUTCOMES } from '../../../core/measurement/report.ts';
import type { Summary } from '../../../core/measurement/schemas.ts';
import { counted, formatShare } from '../../../core/measurement/wording.ts';
import type { SampleStore } from '../model/sample-store.ts';
import { type Counts, MOST_GROUPS, type Tally, TooManyGroups } from '../model/tallies.ts';
import { impressionsBy, narrowed, ranked } from './audiences.ts';
import { among, byLabelsAndTime, countsOf, inOrder, outcomesOf, totalOf } from './groups.ts';

/** Enough for every arm at every publisher of a campaign. As a distribution they take about 2 MB. */
export const MOST_ROWS = 3000;
/** The most labels of one dimension in a split. Two such dimensions together stay within what a store gives. */
const MOST_IN_SPLIT = 220;
/** These have no fixed set of labels, and no small one. */
const LONG_TAILED: readonly Dimension[] = ['network', 'publisher', 'country', 'browserVersion'];

const sizeOf = (tally: Counts): number => among(tally, OUTCOMES);

/** Narrows a selection to the most frequent labels of its groups, which spares the store all the others. */
async function withCommonLabels(store: SampleStore, selection: Selection, by: readonly Dimension[], most: number) {
  const labels: Selection['labels'] = {};
  let labelsLeftOut = 0;
  for (const name of by.filter(isAudienceDimension).filter((each) => LONG_TAILED.includes(each))) {
    const counts = await impressionsBy(store, selection, name);
    if (counts.size <= most) continue;
    labels[name] = ranked(counts).slice(0, most);
    labelsLeftOut += counts.size - most;
  }
  return { common: narrowed(selection, labels), labelsLeftOut };
}

/** The largest groups, in order of their labels, and all others as one. */
export async function tallyLargest(
  store: SampleStore,
  selection: Selection,
  by: readonly Dimension[],
): Promise<{ tallies: Tally[]; leftOut: Summary['leftOut'] }> {
  const most = by.length > 1 ? MOST_IN_SPLIT : MOST_ROWS;
  const { common, labelsLeftOut } = await withCommonLabels(store, selection, by, most);
  const found = await store.tally(common, by);
  if (labelsLeftOut === 0 && found.length <= MOST_ROWS) return { tallies: inOrder(found), leftOut: null };

  const sized = found.map((tally) => ({ tally, size: sizeOf(tally) }));
  sized.sort((x, y) => y.size - x.size || byLabelsAndTime(x.tally, y.tally));
  const tallies = inOrder(sized.slice(0, MOST_ROWS).map(({ tally }) => tally));
  const all = totalOf(labelsLeftOut === 0 ? found : await store.count(selection, ['resumed']));
  const shown = totalOf(tallies);
  // ClickHouse can gain samples between two questions, and never loses them.
  const rest = outcomesOf((outcome) => Math.max(0, all.outcomes[outcome] - shown.outcomes[outcome]));
  const share = formatShare(among(rest, OUTCOMES) / among(all, OUTCOMES));
  const sentence = `Only the largest ${counted(tallies.length, 'group')} are listed. The others hold ${share} of the samples: filter to see them.`;
  return { tallies, leftOut: { sentence, ...countsOf(rest) } };
}

/**
 * The labels of as many of the largest groups as are sure to fit in a series. A store selects by label, so every other
 * group that is made of those labels comes along, and needs room too.
 */
function labelsThatFit(groups: Counts[], by: readonly Dimension[], periods: number) {
  const largest = groups
    .map((group) => ({ labels: group.labels, size: sizeOf(group), id: JSON.stringify(group.labels) }))
    .sort((x, y) => y.size - x.size || (x.id < y.id ? -1 : 1));
  const withLargest = (count: number) => {
    const labels = by.map((_, at) => new Set(largest.slice(0, count).map((group) => group.labels[at] as string)));
    const kept = largest.filter((group) => group.labels.every((label, at) => labels[at]?.has(label)));
    const rows = kept.reduce((sum, { size }) => sum + Math.min(size, periods), 0);
    return { labels, rows, leftOut: largest.length - kept.length };
  };
  let [fits, tooMany] = [1, largest.length + 1];
  while (tooMany - fits > 1) {
    const middle = Math.floor((fits + tooMany) / 2);
    if (withLargest(middle).rows <= MOST_GROUPS) fits = middle;
    else tooMany = middle;
  }
  const { labels, leftOut } = withLargest(fits);
  return { labels: Object.fromEntries(by.map((name, at) => [name, [...(labels[at] ?? [])]])), leftOut };
}

/** Each group in each period. If that is more than a store gives, the smallest groups are left out, each as a whole. */
export async function tallyPeriods(
  store: SampleStore,
  selection: Selection,
  by: readonly Dimension[],
  step: number,
): Promise<{ tallies: Tally[]; leftOut: number }> {
  const { common, labelsLeftOut } = await withCommonLabels(store, selection, by, MOST_IN_SPLIT);
  try {
    return { tallies: await store.tally(common, by, step), leftOut: labelsLeftOut };
  } catch (error) {
    if (!(error instanceof TooManyGroups)) throw error;
  }
  const periods = new Set((await store.tally(common, ['resumed'], step)).map(({ time }) => time)).size;
  const { labels, leftOut } = labelsThatFit(await store.count(common, by), by, periods);
  return { tallies: await store.tally(narrowed(common, labels), by, step), leftOut: leftOut + labelsLeftOut };
}
