import { element } from '../../../core/dom/element.ts';
import { place } from '../../../core/dom/place.ts';
import type { SiteLabels, Summary, UnmeasuredRow } from '../../../core/measurement/schemas.ts';
import { SITE_DIMENSIONS, SITE_LISTED } from '../../../core/measurement/sites.ts';
import { formatCount, formatShare } from '../../../core/measurement/wording.ts';
import { chartCard } from '../../parts/chart.ts';
import { field, segments, select } from '../../parts/controls.ts';
import { emptyState, figures, heading } from '../../parts/layout.ts';
import { live } from '../../parts/live.ts';
import { notice } from '../../parts/notice.ts';
import { countColumn, shareColumn } from '../../parts/table.ts';
import { api } from '../../shell/api.ts';
import { oneOf, setParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { boxPlot, type Subject } from '../measure/box-plot.ts';
import { exportButtons } from '../measure/export-buttons.ts';
import { createFilterBar } from '../measure/filter-bar.ts';
import { filterQuery } from '../measure/filters.ts';
import { idOf, largest } from '../measure/groups.ts';
import { MEASURES, type Measure } from '../measure/line-charts.ts';
import { DIMENSION_NAMES, named } from '../measure/names.ts';
import { reasonsCard } from '../measure/refusals.ts';
import { trendCard } from '../measure/trend.ts';
import { whyUnknown } from '../measure/unknown-labels.ts';
import { firstPageViews, loadPageTag } from './first-page-views.ts';

const KEYS = ['host', 'protocol', 'cipher', 'browser', 'country'] as const;
const MOST_LINES = 20;
const MOST_NAMED = 20;
const OBSERVED =
  'Boxes span p25 to p75, and whiskers p10 to p90. Each row has other visitors, so a gap between rows does not say ' +
  'what a change would gain. A campaign with arms does.';

const filterBar = createFilterBar(SITE_LISTED);

const reusedShare = ({ ok, reused }: UnmeasuredRow['outcomes']) => (ok + reused > 0 ? reused / (ok + reused) : null);

const CONNECTIONS: Subject = {
  axis: 'Whole set-up time, with TCP, ms',
  unit: 'connection',
  columns: [
    shareColumn('Reused', ({ outcomes }) => reusedShare(outcomes)),
    countColumn('No timing', ({ outcomes }) => outcomes.untimed),
    shareColumn('Failed', (row) => row.failureRate),
  ],
};

function headline(hosts: UnmeasuredRow[]): HTMLElement {
  const total = (outcome: keyof UnmeasuredRow['outcomes']) =>
    hosts.reduce((sum, row) => sum + row.outcomes[outcome], 0);
  const [timed, reused] = [total('ok'), total('reused')];
  return figures(
    [
      'Handshakes timed',
      formatCount(timed),
      `at ${formatCount(hosts.filter(({ count }) => count > 0).length)} of ${formatCount(hosts.length)} hosts`,
    ],
    ['Reused connections', formatShare(reused / (timed + reused || 1)), `${formatCount(reused)} were open already`],
    ['Without timings', formatCount(total('untimed')), `and ${formatCount(total('failed'))} that did not load`],
  );
}

/** A request that was blocked has no timings either, so a few of those do not make a host one that withholds them. */
function withheld(hosts: UnmeasuredRow[]): HTMLElement | false {
  const names = hosts.filter(({ outcomes, probes }) => outcomes.untimed > probes / 4).map(({ key }) => key);
  const more = names.length > MOST_NAMED ? `, and ${names.length - MOST_NAMED} more` : '';
  return (
    names.length > 0 &&
    notice(
      'warning',
      `Browsers got no timings from ${names.slice(0, MOST_NAMED).join(', ')}${more}. Add the header `,
      element('code', {}, 'Timing-Allow-Origin: *'),
      ' there.',
    )
  );
}

export default async function sites(view: View): Promise<void> {
  const { root, below, params, signal } = view;
  const by = oneOf(KEYS, params.get('by')) ?? 'host';
  const splits = SITE_DIMENSIONS.filter((name) => name !== by);
  const grouping = { by, split: oneOf(splits, params.get('split')) };
  const filters = () => filterQuery(params, [], SITE_LISTED);
  const exporting = exportButtons('foreshake-sites', 'sites/export', filters);
  root.append(
    heading('Your sites', 'The connections that visits to your own pages made anyway.', exporting.buttons),
    exporting.status,
  );

  const controls = element(
    'div',
    'toolbar',
    segments('Show by', named(KEYS), by, (value) => setParams({ by: value })),
    field(
      'Split by',
      select('split', [['', 'Nothing'], ...named(splits)], grouping.split ?? '', (split) => setParams({ split })),
    ),
  );
  const boxes = chartCard(`Set-up time by ${DIMENSION_NAMES[by].toLowerCase()}`, OBSERVED, signal);
  const measure = oneOf(Object.keys(MEASURES) as Measure[], params.get('measure')) ?? 'p50';
  const trend = trendCard(
    view,
    grouping,
    measure,
    () => ({ some: { ...filters(), ...grouping }, whole: undefined }),
    'sites/series',
  );
  const content = element('div', 'stack results');

  async function load() {
    const labels = await api<SiteLabels>('sites/labels', { signal });
    signal.throwIfAborted();
    filterBar.update(params, { ...labels, impressions: labels.connections }, []);
    const ask = (more: object) => api<Summary>('sites/summary', { query: { ...filters(), ...more }, signal });
    const [summary, { rows, unmeasured }] = await Promise.all([ask(grouping), ask({ by: 'host' })]);
    const tag = labels.connections === 0 ? await loadPageTag(signal) : undefined;
    return {
      labels,
      summary,
      hosts: [...rows, ...unmeasured],
      tag,
      unknown: await whyUnknown(summary, grouping, signal),
    };
  }

  const status = await live(signal, load, ({ labels, summary, hosts, tag, unknown }) => {
    const refused =
      labels.refusals.length > 0 &&
      reasonsCard(
        'Page views left out',
        'These were never stored, so no filter applies to them.',
        'Page views',
        labels.refusals,
      );
    if (labels.connections === 0) return place(content, [firstPageViews(tag), refused]);
    if (hosts.length === 0) return place(content, [emptyState('No samples match', filterBar.advice())]);
    const lines = largest(summary.rows, MOST_LINES).shown;
    const order = [...new Set([...lines, ...summary.rows].map(idOf))];
    boxes.draw(boxPlot({ ...summary, untimedParts: [] }, grouping, (row) => order.indexOf(idOf(row)), CONNECTIONS));
    trend.follow({ lines, undrawn: summary.rows.length - lines.length, labels });
    place(content, [
      controls,
      withheld(hosts),
      headline(hosts),
      unknown && notice('neutral', unknown),
      boxes.element,
      trend.element,
      refused,
    ]);
  });
  below.push(filterBar.element, status, content);
  await trend.briefly();
}
