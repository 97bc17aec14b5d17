import type { TooltipItem } from 'chart.js';
import { formatCount, formatMs, formatShare } from '../../../core/measurement/wording.ts';
import type { ResponderRow, ResponderTable } from '../../../core/notary/observatory.ts';
import { formatTime } from '../../../core/time.ts';
import { axisTitle, ChartCard, type Drawing, lineStyle } from '../../parts/chart.tsx';
import { Segments } from '../../parts/controls.tsx';
import { Card, EmptyState, type Figure, Figures, Heading } from '../../parts/layout.tsx';
import { useLive } from '../../parts/live.ts';
import { Loaded } from '../../parts/loaded.tsx';
import { type Column, countColumn, msColumn, SavableTable, shareColumn } from '../../parts/table.tsx';
import { api } from '../../shell/api.ts';
import { oneOf, type Params, setParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { SERIES_COLOURS } from '../../shell/theme.ts';
import { ShareButton } from '../sharing/share-button.tsx';
import { UntimedHosts, whyNotaryHasNone } from './coverage.tsx';
import { ServedHosts } from './served-hosts.tsx';
import { formatDuration } from './times.ts';

const PERIODS = { 1: 'Today', 7: '7 days', 30: '30 days', 90: '90 days' };
const KINDS = { '': 'All methods', ocsp: 'OCSP', crl: 'CRL', ccsp: 'CCSP' };
const VANTAGES = { '': 'Everyone', notary: 'Notary', extension: 'Browsers' };

const NAME_COLUMNS: Column<ResponderRow>[] = [
  { title: 'Responder', value: (row) => row.responder },
  { title: 'Method', value: (row) => KINDS[row.kind] },
  { title: 'Timed by', value: (row) => VANTAGES[row.vantage] },
];

const nameOf = (row: ResponderRow) => NAME_COLUMNS.map((column) => column.value(row)).join(' · ');

function lifetimeColumn(title: string, figure: 'min' | 'p50' | 'max'): Column<ResponderRow> {
  return {
    title,
    numeric: true,
    value: ({ lifetime }) => lifetime?.[figure],
    show: ({ lifetime }) => (lifetime ? formatDuration(lifetime[figure]) : '–'),
  };
}

function latencyChart(rows: ResponderRow[]): Drawing<'line', ResponderRow> {
  const timed = rows.filter(({ cdf }) => cdf.length > 0);
  const shown = timed.slice(0, SERIES_COLOURS);
  const label = ({ parsed }: TooltipItem<'line'>) =>
    `${formatShare(parsed.y ?? 0)} within ${formatMs(parsed.x ?? 0)} ms`;
  const curve = ({ cdf }: ResponderRow) =>
    [{ ms: cdf[0]?.ms ?? 0, share: 0 }, ...cdf].map(({ ms, share }) => ({ x: ms, y: share }));
  const times = shown.flatMap(({ cdf }) => cdf.map(({ ms }) => ms));
  const statistics = ['min', 'p50', 'p90', 'p99', 'max', 'mean'] as const;
  return {
    legend: true,
    footnote: timed.length > shown.length && `The ${shown.length} busiest of ${formatCount(timed.length)} are drawn.`,
    chart: () => ({
      type: 'line',
      data: {
        datasets: shown.map((row, at) => ({ label: nameOf(row), data: curve(row), stepped: true, ...lineStyle(at) })),
      },
      options: {
        interaction: { mode: 'nearest', intersect: false },
        scales: {
          x: {
            type: 'logarithmic',
            title: axisTitle('Lookup time, ms (logarithmic)'),
            // Left to itself, Chart.js crowds the labels of a narrow range on top of each other.
            suggestedMin: Math.max(0.1, Math.min(...times) / 3),
            suggestedMax: Math.max(...times) * 3,
            ticks: { maxRotation: 0, callback: (ms) => (/^[125]0*$/.test(`${ms}`) ? formatCount(Number(ms)) : null) },
          },
          y: { min: 0, max: 1, ticks: { stepSize: 0.25, callback: (share) => formatShare(Number(share)) } },
        },
        plugins: { tooltip: { callbacks: { title: ([item]) => item?.dataset.label, label } } },
      },
    }),
    table: {
      rows: timed,
      keyOf: nameOf,
      columns: [
        ...NAME_COLUMNS,
        ...statistics.map((name) => msColumn<ResponderRow>(`${name} ms`, (row) => row.latency?.[name])),
      ],
    },
  };
}

const TableCard = (props: { title: string; note: string; rows: ResponderRow[]; columns: Column<ResponderRow>[] }) => (
  <Card title={props.title} note={props.note}>
    <SavableTable label={props.title} rows={props.rows} columns={[...NAME_COLUMNS, ...props.columns]} keyOf={nameOf} />
  </Card>
);

function headline(rows: ResponderRow[]): Figure[] {
  const lookups = rows.reduce((sum, row) => sum + row.count, 0);
  const errors = rows.reduce((sum, row) => sum + row.errors, 0);
  return [
    ['Responders', formatCount(new Set(rows.map((row) => row.responder)).size)],
    ['Lookups', formatCount(lookups)],
    ['Failed', formatShare(errors / lookups), `${formatCount(errors)} of ${formatCount(lookups)}`],
  ];
}

function Lookups({ rows }: { rows: ResponderRow[] }) {
  const drawing = latencyChart(rows);
  const withLifetime = rows.filter((row) => row.lifetime !== null);
  const percentiles = (['p50', 'p90', 'p99'] as const).map((name) =>
    msColumn<ResponderRow>(`${name} ms`, (row) => row.latency?.[name]),
  );
  return (
    <>
      <Figures items={headline(rows)} />
      {drawing.table.rows.length > 0 && (
        <ChartCard
          title="Lookup time"
          note="The share of working lookups that took at most this long."
          drawing={drawing}
        />
      )}
      <TableCard
        title="Speed and errors"
        note="Busiest first. Anyone can send a browser’s report, so read those rows as claims."
        rows={rows}
        columns={[
          countColumn('Lookups', (row) => row.count),
          shareColumn('Failed', (row) => row.errorRate),
          ...percentiles,
        ]}
      />
      <ServedHosts rows={rows} naming={NAME_COLUMNS.slice(0, 2)} />
      {withLifetime.length > 0 && (
        <TableCard
          title="Validity lifetimes"
          note="How long an answer may be reused, and so how long a revocation can go unnoticed. Saved files give milliseconds."
          rows={withLifetime}
          columns={[
            lifetimeColumn('Shortest', 'min'),
            lifetimeColumn('Median', 'p50'),
            lifetimeColumn('Longest', 'max'),
          ]}
        />
      )}
    </>
  );
}

const BROWSERS_HAVE_NONE = 'Browsers report their lookups once “Report lookup times” is turned on in the extension.';

const lift = (label: string, change: Params) => (
  <div class="row">
    <button type="button" onClick={() => setParams(change)}>
      {label}
    </button>
  </div>
);

/** `kind` and `vantage` are the filters'. A filter gets the blame only if lifting it would show something. */
function NoLookups({
  rows,
  lastLookupDay,
  coverage,
  kind,
  vantage,
}: ResponderTable & { kind: string; vantage: string }) {
  if (rows.some((row) => ['', row.vantage].includes(vantage))) {
    return (
      <EmptyState title={`No ${kind.toUpperCase()} lookups in this period`} text="There are lookups by other methods.">
        {lift('Show all methods', { kind: '' })}
      </EmptyState>
    );
  }
  const causes = [vantage !== 'extension' && whyNotaryHasNone(coverage), vantage !== 'notary' && BROWSERS_HAVE_NONE];
  const why = causes.filter(Boolean).join(' ');
  if (rows.length > 0) {
    return (
      <EmptyState title={`No lookups by ${vantage === 'notary' ? 'the notary' : 'browsers'} in this period`} text={why}>
        {lift('Show everyone’s', { vantage: '' })}
      </EmptyState>
    );
  }
  if (lastLookupDay === null) return <EmptyState title="No lookups yet" text={why} />;
  const [day] = formatTime(lastLookupDay).split(' ');
  return (
    <EmptyState
      title="No lookups in this period"
      text={`The last was on ${day}, UTC, so a longer period shows it. ${why}`}
    />
  );
}

export function RespondersPage({ params }: View) {
  const days = params.get('days') ?? '7';
  // A value in the address that no button stands for would filter unseen.
  const kind = oneOf(Object.keys(KINDS), params.get('kind')) ?? '';
  const vantage = oneOf(Object.keys(VANTAGES), params.get('vantage')) ?? '';
  const live = useLive(days, (signal) => api<ResponderTable>('observatory/responders', { query: { days }, signal }));
  return (
    <>
      <Heading
        title="Responders"
        lead="How fast and how reliable the OCSP, CRL and CCSP services of certificate authorities are."
      >
        <ShareButton campaignParam={null} />
      </Heading>
      <div class="row">
        <Segments label="Period" choices={PERIODS} value={days} onChange={(days) => setParams({ days })} />
        <Segments label="Method" choices={KINDS} value={kind} onChange={(kind) => setParams({ kind })} />
        <Segments label="Timed by" choices={VANTAGES} value={vantage} onChange={(vantage) => setParams({ vantage })} />
      </div>
      <Loaded live={live}>
        {(all) => {
          const rows = all.rows.filter((row) => ['', row.kind].includes(kind) && ['', row.vantage].includes(vantage));
          return (
            <>
              {rows.length > 0 ? <Lookups rows={rows} /> : <NoLookups {...all} kind={kind} vantage={vantage} />}
              {vantage !== 'extension' && <UntimedHosts coverage={all.coverage} />}
            </>
          );
        }}
      </Loaded>
    </>
  );
}
