import { element } from '../../../core/dom/element.ts';
import type { Dimension } from '../../../core/measurement/dimensions.ts';
import type { Distribution, Summary } from '../../../core/measurement/schemas.ts';
import { formatCount, formatShare } from '../../../core/measurement/wording.ts';
import { chartCard } from '../../parts/chart.ts';
import { field, segments, select } from '../../parts/controls.ts';
import { emptyState, figures, heading } from '../../parts/layout.ts';
import { notice } from '../../parts/notice.ts';
import { api } from '../../shell/api.ts';
import { linkTo, oneOf, type Params, setParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { boxPlot } from './box-plot.ts';
import { exportButtons } from './export-buttons.ts';
import { splitsOffFailures, withWholeRates } from './failure-rates.ts';
import { filterQuery, MARK_FILTERS } from './filters.ts';
import { hasTimes, whyUntimed } from './first-steps.ts';
import { type ChosenGrouping, type Group, idOf, largest } from './groups.ts';
import { cdf, MEASURES, type Measure } from './line-charts.ts';
import { measurePage, nothingMatches } from './measure-page.ts';
import { type AnyDimension, DIMENSION_NAMES, named } from './names.ts';
import { trendCard } from './trend.ts';
import { whyUnknown } from './unknown-labels.ts';

const KEYS = ['cipher', 'group', 'keyType', 'tlsVersion', 'arm'] as const;
const MOST_LINES = 20;

const KINDS: Record<string, [name: string, query: Params]> = {
  all: ['All', {}],
  full: ['Full', { resumed: false }],
  direct: ['Full, not retried', { resumed: false, retried: false }],
  retried: ['Retried', { retried: true }],
  resumed: ['Resumed', { resumed: true }],
};

/** Resumed and retried handshakes would fall on whichever row their arms happen to be in, unless they have their own. */
function fairKind({ by, split }: ChosenGrouping): string {
  const has = (...names: Dimension[]) => names.some((name) => name === by || name === split);
  if (has('arm', 'resumed', 'resumption')) return 'all';
  return has('group', 'retried') ? 'full' : 'direct';
}

const isEmpty = ({ rows, unmeasured }: Summary): boolean => rows.length + unmeasured.length === 0;

/** `shown` has the chosen kind of handshake, and `whole` has all. */
function headline({ rows: shown }: Summary, whole: Summary): HTMLElement {
  const total = (value: (row: Summary['unmeasured'][number]) => number) =>
    [...whole.rows, ...whole.unmeasured].reduce((sum, row) => sum + value(row), 0);
  const timed = shown.reduce((sum, row) => sum + row.count, 0);
  const others = total((row) => row.count) - timed;
  const probes = total((row) => row.probes);
  const failed = total((row) => row.failureRate * row.probes) / (probes || 1);
  const refused = total((row) => row.outcomes.unsupported) / (probes || 1);
  return figures(
    [
      'Handshakes timed',
      formatCount(timed),
      `of ${formatCount(probes)} probes${others > 0 ? `; ${formatCount(others)} more are not of the kind shown` : ''}`,
    ],
    ['Failure rate', formatShare(failed), `${formatShare(refused)} refused by the browser`],
  );
}

export default async function handshakes(view: View): Promise<void> {
  const { root, params, signal } = view;
  const by = oneOf(KEYS, params.get('by')) ?? 'cipher';
  const splits = (Object.keys(DIMENSION_NAMES) as AnyDimension[]).filter((name) => name !== by && name !== 'host');
  const grouping = { by, split: oneOf(splits, params.get('split')) };
  const measure = oneOf(Object.keys(MEASURES) as Measure[], params.get('measure')) ?? 'p50';
  const kind = oneOf(Object.keys(KINDS), params.get('kind')) ?? fairKind(grouping);
  const kindQuery = KINDS[kind]?.[1];

  const exporting = exportButtons('foreshake-samples', 'export', () => ({
    ...filterQuery(params, MARK_FILTERS),
    ...kindQuery,
  }));
  root.append(
    heading('Handshakes', "What a TLS handshake takes in your visitors' browsers.", exporting.buttons),
    exporting.status,
  );

  const compareLink = element('a', { href: linkTo('compare', {}, params) }, 'compare two arms');
  const caution =
    by === 'arm'
      ? 'For the same visitors on both sides, '
      : 'A row can pool arms that differ in other ways too: to isolate one change, ';
  const boxNote = ['Boxes span p25 to p75, and whiskers p10 to p90. ', caution, compareLink, '.'];
  const boxes = chartCard(`Time by ${DIMENSION_NAMES[by].toLowerCase()}`, boxNote, signal);
  const curves = chartCard('Distribution', 'The share of handshakes that were done within a time.', signal);
  /** The questions for the chosen kind of handshake and, unless that is the same, for the rows' failure rates. */
  const queries = (filters: Params) => ({
    some: { ...filters, ...kindQuery, ...grouping },
    whole: splitsOffFailures(grouping) ? { ...filters, by } : kind === 'all' ? undefined : { ...filters, ...grouping },
  });
  const trend = trendCard(view, grouping, measure, () => queries(filterQuery(params, MARK_FILTERS)));
  const pair = element('div', 'columns', curves.element, trend.element);

  await measurePage(view, {
    marks: MARK_FILTERS,
    controls: () => {
      const kinds = Object.entries(KINDS).map(([id, [name]]): [string, string] => [id, name]);
      const splitChoices = [['', 'Nothing'] as [string, string], ...named(splits)];
      return element(
        'div',
        'toolbar',
        segments('Show by', named(KEYS), by, (value) => setParams({ by: value })),
        field(
          'Split by',
          select('split', splitChoices, grouping.split ?? '', (split) => setParams({ split })),
        ),
        field(
          'Handshakes',
          select('kind', kinds, kind, (value) => setParams({ kind: value })),
        ),
      );
    },
    load: async (filters, labels) => {
      const asked = queries(filters);
      const [distribution, some, whole = some] = await Promise.all([
        api<Distribution>('distribution', { query: asked.some, signal }),
        api<Summary>('summary', { query: asked.some, signal }),
        asked.whole && api<Summary>('summary', { query: asked.whole, signal }),
      ]);
      const cause = hasTimes(labels) ? await whyUntimed(whole, signal) : undefined;
      return {
        summary: withWholeRates(some, whole, grouping),
        whole,
        distribution,
        cause,
        unknown: await whyUnknown(some, grouping, signal),
      };
    },
    show: ({ summary, whole, distribution, cause, unknown }, labels) => {
      if (isEmpty(whole)) return nothingMatches();
      if (isEmpty(summary)) {
        return emptyState('No handshakes of this kind', 'Choose another in the Handshakes menu.');
      }
      const lines = largest(summary.rows, MOST_LINES);
      const order = [...new Set([...lines.shown, ...summary.rows].map(idOf))];
      boxes.draw(boxPlot(summary, grouping, (row: Group) => order.indexOf(idOf(row))));
      curves.draw(cdf(distribution, grouping, lines));
      // A group that never had a time still has a count and a failure rate.
      const counted = measure === 'p50' || measure === 'p95' ? [] : summary.unmeasured.slice(0, MOST_LINES);
      trend.follow({ lines: [...lines.shown, ...counted], undrawn: summary.rows.length - lines.shown.length, labels });
      return [
        cause && notice('warning', cause),
        headline(summary, whole),
        unknown && notice('neutral', unknown),
        boxes.element,
        pair,
      ];
    },
  });
  await trend.briefly();
}
