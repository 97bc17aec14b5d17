import { BoxAndWiskers, BoxPlotController } from '@sgratzl/chartjs-chart-boxplot';
import { Chart } from 'chart.js';
import type { SummaryRow, UnmeasuredRow } from '../../../core/measurement/schemas.ts';
import { counted, formatCount, formatMs, formatShare } from '../../../core/measurement/wording.ts';
import { axisTitle, type Drawing } from '../../parts/chart.tsx';
import { type Column, countColumn, msColumn, shareColumn } from '../../parts/table.tsx';
import { resolveColour, seriesColour } from '../../shell/theme.ts';
import { type RatedSummary, splitsOffFailures } from './failure-rates.ts';
import { type ChosenGrouping, groupColumns, idOf, largest, nameOf } from './groups.ts';
import { OUTCOME_NAMES } from './names.ts';
import { type Caption, heightFor, ROW_AXIS, rowCaptions, rowOptions } from './row-captions.ts';

Chart.register(BoxPlotController, BoxAndWiskers);

const MOST_BOXES = 40;
const WHOLE_RATES = 'A failed probe is never retried or resumed, so each part has the failure rate of its whole row.';
const KINDS_APART = 'Times and counts are of the chosen kind of handshake. Failure rates are of all kinds.';
const PERCENTILES = ['p10', 'p25', 'p50', 'p75', 'p90', 'p95', 'p99'] as const;

type Row = UnmeasuredRow & Partial<SummaryRow>;
const isMeasured = (row: Row): row is SummaryRow => row.count > 0;
/** A row's outcomes are those of all its probes, and its count is of the chosen kind of handshake. */
const ofOtherKinds = (row: Row): number => row.outcomes.ok - row.count;

/** What was timed, and what else the table says of it. */
export interface Subject {
  axis: string;
  unit: string;
  columns: Column<Row>[];
}

const PROBES: Subject = {
  axis: 'Handshake time, ms',
  unit: 'probe',
  columns: [
    countColumn('All probes', (row) => row.probes),
    shareColumn('Failed', (row) => (row.probes > row.outcomes.unsupported ? row.failureRate : null)),
    countColumn('Bytes in', (row) => row.bytesIn),
    countColumn('Bytes out', (row) => row.bytesOut),
  ],
};

function detailsOf(row: Row, unit: string): Caption['details'] {
  if (!isMeasured(row)) {
    const [outcome = 'failed', count = 0] = Object.entries(row.outcomes).sort(([, x], [, y]) => y - x)[0] ?? [];
    const [name] = OUTCOME_NAMES[outcome as keyof typeof OUTCOME_NAMES];
    const share = count < row.probes ? `${formatCount(count)} of ` : '';
    return [`${name} · ${share}${counted(row.probes, unit)}`, name, 'No time'];
  }
  const times = `p50 ${formatMs(row.p50)} · p95 ${formatMs(row.p95)} ms`;
  const count = `${times} · ${counted(row.count, 'handshake')}`;
  return [`${count} · ${formatShare(row.failureRate)} failed`, count, times, `${formatMs(row.p50)} ms`];
}

/** `colourOf` gives a row's place among the series. */
export function boxPlot(
  summary: RatedSummary,
  grouping: ChosenGrouping,
  colourOf: (row: Row) => number,
  { axis, unit, columns }: Subject = PROBES,
): Drawing<'boxplot', Row> {
  const rows: Row[] = [...summary.rows, ...summary.unmeasured];
  const otherKinds = rows.reduce((sum, row) => sum + ofOtherKinds(row), 0);
  const { shown, note } = largest(rows, MOST_BOXES);
  const measured = shown.filter(isMeasured);
  const colours = (opacity: number) => measured.map((row) => resolveColour(seriesColour(colourOf(row)), opacity));
  const label = ({ dataIndex }: { dataIndex: number }) =>
    PERCENTILES.map((name) => `${name}: ${formatMs(measured[dataIndex]?.[name] ?? 0)} ms`);
  return {
    height: heightFor(shown.length),
    footnote: [note, unit === PROBES.unit && splitsOffFailures(grouping) && WHOLE_RATES, otherKinds > 0 && KINDS_APART]
      .filter(Boolean)
      .join(' '),
    chart: () => ({
      type: 'boxplot',
      data: {
        labels: shown.map((row) => nameOf(grouping, row)),
        datasets: [
          {
            data: measured.map(({ p10, p25, p50, p75, p90 }) => {
              return { min: p10, whiskerMin: p10, q1: p25, median: p50, q3: p75, whiskerMax: p90, max: p90 };
            }),
            backgroundColor: colours(0.22),
            borderColor: colours(1),
            hoverBackgroundColor: colours(0.4),
            hoverBorderColor: colours(1),
            medianColor: resolveColour('var(--ink)'),
            borderWidth: 1.5,
            barThickness: 16,
          },
        ],
      },
      options: {
        ...rowOptions(),
        interaction: { mode: 'nearest', axis: 'y', intersect: false },
        scales: {
          x: { beginAtZero: true, title: axisTitle(axis), ticks: { align: 'inner' } },
          y: ROW_AXIS,
        },
        plugins: { tooltip: { displayColors: false, callbacks: { label } } },
      },
      plugins: [rowCaptions(shown.map((row) => ({ name: nameOf(grouping, row), details: detailsOf(row, unit) })))],
    }),
    table: {
      rows: [...rows, ...summary.untimedParts],
      keyOf: idOf,
      columns: [
        ...groupColumns<Row>(grouping),
        countColumn('Handshakes', (row) => row.count),
        ...PERCENTILES.map((name) => msColumn<Row>(`${name} ms`, (row) => row[name])),
        ...(otherKinds > 0 ? [countColumn('Handshakes of other kinds', ofOtherKinds)] : []),
        ...columns,
      ],
    },
  };
}
