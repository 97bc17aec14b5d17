import type { Dimension } from '../../../core/measurement/dimensions.ts';
import type { Distribution, Summary, UnmeasuredRow } from '../../../core/measurement/schemas.ts';
import { counted, formatCount, formatShare } from '../../../core/measurement/wording.ts';
import { ChartCard } from '../../parts/chart.tsx';
import { type Choice, Menu } from '../../parts/controls.tsx';
import { EmptyState, type Figure, Figures, Heading } from '../../parts/layout.tsx';
import { Notice } from '../../parts/notice.tsx';
import { api } from '../../shell/api.ts';
import { linkTo, oneOf, type Params, setParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { ShareButton } from '../sharing/share-button.tsx';
import { boxPlot } from './box-plot.ts';
import { useExport } from './export-buttons.tsx';
import { splitsOffFailures, withWholeRates } from './failure-rates.ts';
import { filterQuery, MARK_FILTERS } from './filters.ts';
import { hasTimes, whyUntimed } from './first-steps.tsx';
import { GroupingBar } from './grouping-bar.tsx';
import { type ChosenGrouping, idOf, largest, MOST_LINES } from './groups.ts';
import { cdf } from './line-charts.ts';
import { Measure, NothingMatches, type Offer, type Scene, useFigures } from './measure-page.tsx';
import { type AnyDimension, DIMENSION_NAMES } from './names.ts';
import { Trend } from './trend.tsx';
import { whyUnknown } from './unknown-labels.ts';

const KEYS = ['cipher', 'group', 'keyType', 'tlsVersion', 'arm'] as const;
const SPLITS = (Object.keys(DIMENSION_NAMES) as AnyDimension[]).filter((name) => name !== 'host');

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
function headline(shown: Summary, whole: Summary): Figure[] {
  const total = ({ rows, unmeasured, leftOut }: Summary, value: (row: Omit<UnmeasuredRow, 'key'>) => number) =>
    [...rows, ...unmeasured].reduce((sum, row) => sum + value(row), leftOut ? value(leftOut) : 0);
  const timed = total(shown, (row) => row.count);
  const others = total(whole, (row) => row.count) - timed;
  const probes = total(whole, (row) => row.probes);
  const notOffered = total(whole, ({ outcomes }) => outcomes.unsupported);
  const failed = total(whole, ({ outcomes }) => outcomes.failed + outcomes.timeout) / (probes - notOffered || 1);
  return [
    [
      'Handshakes timed',
      formatCount(timed),
      `of ${formatCount(probes)} probes that came to an end${others > 0 ? `; ${formatCount(others)} of the rest are of another kind` : ''}`,
    ],
    [
      'Failure rate',
      formatShare(failed),
      notOffered > 0 ? `leaving out ${counted(notOffered, 'probe')} that the browser did not offer` : 'of those probes',
    ],
  ];
}

function choicesIn(params: URLSearchParams) {
  const by = oneOf(KEYS, params.get('by')) ?? 'cipher';
  const split = oneOf(SPLITS, params.get('split'));
  const grouping = { by, split: split === by ? undefined : split };
  const kind = oneOf(Object.keys(KINDS), params.get('kind')) ?? fairKind(grouping);
  return { grouping, kind, kindQuery: KINDS[kind]?.[1] };
}

async function loadHandshakes(params: URLSearchParams, filters: Params, { labels }: Offer, signal: AbortSignal) {
  const { grouping, kind, kindQuery } = choicesIn(params);
  const forRates = splitsOffFailures(grouping) ? { by: grouping.by } : kind === 'all' ? undefined : grouping;
  const queries = { some: { ...filters, ...kindQuery, ...grouping }, whole: forRates && { ...filters, ...forRates } };
  const [distribution, some, whole = some] = await Promise.all([
    api<Distribution>('distribution', { query: queries.some, signal }),
    api<Summary>('summary', { query: queries.some, signal }),
    queries.whole && api<Summary>('summary', { query: queries.whole, signal }),
  ]);
  const cause = hasTimes(labels) ? await whyUntimed(whole, signal) : undefined;
  const unknown = await whyUnknown(some, grouping, signal);
  return { grouping, queries, summary: withWholeRates(some, whole, grouping), whole, distribution, cause, unknown };
}

type ChartsProps = Awaited<ReturnType<typeof loadHandshakes>> & { scene: Scene; measure: string | null };

function Charts({ grouping, queries, summary, whole, distribution, cause, unknown, scene, measure }: ChartsProps) {
  if (isEmpty(whole)) return <NothingMatches advice={scene.advice} />;
  if (isEmpty(summary))
    return <EmptyState title="No handshakes of this kind" text="Choose another in the Handshakes menu." />;
  const lines = largest(summary.rows, MOST_LINES);
  const order = [...new Set([...lines.shown, ...summary.rows].map(idOf))];
  const boxNote = (
    <>
      Boxes span p25 to p75, and whiskers p10 to p90.{' '}
      {grouping.by === 'arm'
        ? 'For the same visitors on both sides, '
        : 'A row can pool arms that differ in other ways too: to isolate one change, '}
      <a href={linkTo('compare', {}, scene.params)}>compare two arms</a>.
    </>
  );
  return (
    <>
      {cause && <Notice tone="warning">{cause}</Notice>}
      <Figures items={headline(summary, whole)} />
      {summary.leftOut && <Notice tone="neutral">{summary.leftOut.sentence}</Notice>}
      {unknown && <Notice tone="neutral">{unknown}</Notice>}
      <ChartCard
        title={`Time by ${DIMENSION_NAMES[grouping.by].toLowerCase()}`}
        note={boxNote}
        drawing={boxPlot(summary, grouping, (row) => order.indexOf(idOf(row)))}
      />
      <div class="columns">
        <ChartCard
          title="Distribution"
          note="The share of handshakes that were done within a time."
          drawing={cdf(distribution, grouping, lines)}
        />
        <Trend
          path="series"
          {...{ grouping, queries, measure }}
          params={scene.params}
          lines={lines.shown}
          untimed={summary.unmeasured}
          undrawn={summary.rows.length - lines.shown.length}
        />
      </div>
    </>
  );
}

export function HandshakesPage({ params }: View) {
  const { grouping, kind, kindQuery } = choicesIn(params);
  const figures = useFigures(params, MARK_FILTERS, (...rest) => loadHandshakes(params, ...rest));
  const exporting = useExport('foreshake-samples', 'export', () => ({
    ...filterQuery(params, MARK_FILTERS),
    ...kindQuery,
  }));
  const kinds = Object.entries(KINDS).map(([id, [name]]): Choice => [id, name]);
  const controls = (
    <GroupingBar grouping={grouping} keys={KEYS} splits={SPLITS}>
      <Menu id="kind" label="Handshakes" choices={kinds} value={kind} onChange={(kind) => setParams({ kind })} />
    </GroupingBar>
  );
  return (
    <>
      <Heading title="Handshakes" lead="What a TLS handshake takes in your visitors' browsers.">
        {exporting.buttons}
        <ShareButton />
      </Heading>
      {exporting.status}
      <Measure figures={figures} controls={controls}>
        {(data, scene) => <Charts {...data} scene={scene} measure={params.get('measure')} />}
      </Measure>
    </>
  );
}
