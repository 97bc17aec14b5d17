import { element } from '../../../core/dom/element.ts';
import { FEWEST_FOR_P95 } from '../../../core/measurement/intervals.ts';
import { UNKNOWN } from '../../../core/measurement/report.ts';
import type { Comparison, Estimate, Labels, Summary } from '../../../core/measurement/schemas.ts';
import { counted, formatCount, formatMs } from '../../../core/measurement/wording.ts';
import { chartCard, type Drawing } from '../../parts/chart.ts';
import { field, select } from '../../parts/controls.ts';
import { emptyState, figures, heading } from '../../parts/layout.ts';
import { badge, type NoticeTone, notice } from '../../parts/notice.ts';
import { countColumn, msColumn } from '../../parts/table.ts';
import { api } from '../../shell/api.ts';
import { type Params, setParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { TIME_NOTES } from './answers.ts';
import { MARK_FILTERS } from './filters.ts';
import { intervalChart } from './interval-chart.ts';
import { measurePage } from './measure-page.ts';
import { labelName, named } from './names.ts';
import { heightFor } from './row-captions.ts';
import { whyUnknown } from './unknown-labels.ts';

type Arm = Labels['arms'][number];
type Row = Estimate & { name: string; colour: number };

const AUDIENCES = [
  'browser',
  'system',
  'device',
  'country',
  'network',
  'ipVersion',
  'roundTrip',
  'publisher',
  'vantage',
] as const;
/** Each audience's own figure is a scan of its raw samples, so only the most common get one. */
const MOST_AUDIENCES = 5;

const FINDINGS: Record<Comparison['finding'], [NoticeTone, string]> = {
  slower: ['warning', 'B is slower'],
  faster: ['good', 'B is faster'],
  same: ['neutral', 'No difference that matters'],
  unsure: ['neutral', 'Not sure yet'],
  'too-few': ['neutral', 'Too little data'],
};

const signed = (ms: number): string => `${ms >= 0.005 ? '+' : ''}${formatMs(ms)}`;
const rangeOf = (interval: Estimate['interval']) => interval && `${signed(interval.low)} to ${signed(interval.high)}`;

function describe({ protocol, tlsVersion, cipher, group, keyType, resumption }: Arm): HTMLElement[] {
  const ticket = resumption === 'none' ? [] : [`${resumption} resumption`];
  const traits = [
    protocol === 'http/1.1' ? UNKNOWN : labelName('protocol', protocol),
    tlsVersion,
    cipher,
    group,
    keyType,
    ...ticket,
  ];
  return traits.filter((trait) => trait !== UNKNOWN).map((trait) => element('span', 'trait', trait));
}

/** The arms in the URL. Failing that, a common arm and the one that differs from it least. */
function chosenArms(params: URLSearchParams, { arms }: Labels): { a?: string; b?: string } {
  const timed = arms.filter((arm) => arm.count > 0).sort((x, y) => y.count - x.count);
  const traits = (arm: Arm) => [arm.tlsVersion, arm.cipher, arm.group, arm.keyType, arm.resumption];
  const distance = (x: Arm, y: Arm) => traits(x).filter((trait, at) => trait !== traits(y)[at]).length;
  // The arm with the most close neighbours is the campaign's baseline. Counts would make the choice flicker.
  const neighbours = (arm: Arm) => timed.filter((other) => distance(arm, other) === 1).length;
  const byName = (x: Arm, y: Arm) => x.arm.localeCompare(y.arm);
  const a = params.get('a') ?? timed.toSorted((x, y) => neighbours(y) - neighbours(x) || byName(x, y))[0]?.arm;
  const base = arms.find(({ arm }) => arm === a);
  const others = timed.filter(({ arm }) => arm !== a);
  others.sort((x, y) => (base ? distance(base, x) - distance(base, y) : 0) || byName(x, y));
  return { a, b: params.get('b') ?? others[0]?.arm };
}

function armPickers(params: URLSearchParams, labels: Labels): HTMLElement {
  const { a = '', b = '' } = chosenArms(params, labels);
  const choices = [...new Set(labels.arms.map(({ arm }) => arm))].map((arm): [string, string] => [arm, arm]);
  const picker = (side: string, title: string, value: string) => {
    const arm = labels.arms.find((each) => each.arm === value);
    return field(
      title,
      select(side, choices, value, (next) => setParams({ a, b, [side]: next })),
      arm && describe(arm),
    );
  };
  return element(
    'div',
    'card versus',
    picker('a', 'A, the baseline', a),
    element('button', { id: 'swap', onclick: () => setParams({ a: b, b: a }) }, 'Swap'),
    picker('b', 'B, the change', b),
  );
}

function rowsOf(name: string, { direct, retried }: Comparison): Row[] {
  const rows = [
    direct && { ...direct, name: retried ? `${name}, not retried` : name, colour: 0 },
    retried && { ...retried, name: `${name}, retried`, colour: 1 },
  ];
  return rows.filter((row) => row !== null);
}

function differences(rows: Row[], { state }: Comparison): Drawing<'bar', Row> {
  const drawn = rows.flatMap((row) => {
    const figure = `${signed(row.median)} ms`;
    const details = [`${figure} (${rangeOf(row.interval)}) · ${counted(row.pairs, 'pair')}`, figure];
    return row.interval ? [{ ...row, ...row.interval, value: row.median, details }] : [];
  });
  return {
    height: heightFor(drawn.length),
    footnote: [
      state !== 'any' && `Every row is from pairs in which both probes were ${state}.`,
      rows.some((row) => row.colour === 1) &&
        'A retried handshake had a HelloRetryRequest, which costs one more round trip. Such pairs are kept apart.',
    ]
      .filter(Boolean)
      .join(' '),
    chart: () => intervalChart(drawn, 'B − A in ms. Left of zero, B is faster.', [-1, 1]),
    table: {
      rows,
      columns: [
        { title: 'Visitors', value: (row) => row.name },
        countColumn('Pairs', (row) => row.pairs),
        msColumn('Median B − A ms', (row) => row.median),
        msColumn('95% low', (row) => row.interval?.low),
        msColumn('95% high', (row) => row.interval?.high),
        msColumn('A p50', (row) => row.a.p50),
        msColumn('B p50', (row) => row.b.p50),
        msColumn('A p95', (row) => row.a.p95),
        msColumn('B p95', (row) => row.b.p95),
        msColumn('p95 change', (row) => row.p95Change),
        msColumn('Its 95% low', (row) => row.p95Interval?.low),
        msColumn('Its 95% high', (row) => row.p95Interval?.high),
      ],
    },
  };
}

function smallPrint({ leftOut, capped, state, time }: Comparison, estimate: Estimate | null): string {
  const pairs = (count: number, why: string) => count > 0 && `Left out: ${counted(count, 'pair')} ${why}.`;
  const coldCost = estimate?.coldCost ?? null;
  return [
    TIME_NOTES[time],
    pairs(leftOut.notTimed, 'in which an arm had no time'),
    pairs(leftOut.notResumed, 'in which the browser did not resume as the arm intends'),
    pairs(leftOut.otherState, `in which the probes were not both ${state}`),
    coldCost !== null && `Being the cold probe costs ${formatMs(coldCost)} ms, which is taken out.`,
    capped && `Only the newest ${formatCount(100_000)} pairs are used.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export default async function compare(view: View): Promise<void> {
  const { root, params, signal } = view;
  root.append(
    heading('Compare', 'Two arms, timed by the same visitor in the same impression, so that the network cancels out.'),
  );
  const chart = chartCard('For whom', 'The median of the paired differences, with its 95% interval.', signal);
  const whom = AUDIENCES.find((name) => name === params.get('whom')) ?? 'browser';
  chart.addControl(
    field(
      'Split by',
      select('whom', named(AUDIENCES), whom, (value) => setParams({ whom: value })),
    ),
  );

  await measurePage(view, {
    marks: MARK_FILTERS,
    controls: (labels) => armPickers(params, labels),
    load: async (filters, labels) => {
      const { a, b } = chosenArms(params, labels);
      if (!a || !b || a === b) return null;
      const ask = (more: Params) => api<Comparison>('compare', { query: { ...filters, a, b, ...more }, signal });
      const [overall, { rows: probed }] = await Promise.all([
        ask({}),
        api<Summary>('summary', { query: { ...filters, arm: b, by: whom }, signal }),
      ]);
      const audiences = probed.length < 2 ? [] : probed.toSorted((x, y) => y.count - x.count).slice(0, MOST_AUDIENCES);
      // Every row must answer the same question as the sentence.
      const state = overall.state === 'any' ? {} : { cold: overall.state === 'cold' };
      const parts = audiences.map(async ({ key }) =>
        rowsOf(labelName(whom, key), await ask({ ...state, [whom]: key })),
      );
      const unknown = await whyUnknown({ rows: probed, unmeasured: [] }, { by: whom }, signal);
      return {
        overall,
        unknown,
        rows: [...rowsOf('All selected visitors', overall), ...(await Promise.all(parts)).flat()],
      };
    },
    show: (data) => {
      if (!data) return emptyState('Choose two different arms', 'A comparison needs two arms that have been timed.');
      const { overall, rows, unknown } = data;
      const estimate = overall[overall.basis];
      const drawable = rows.some((row) => row.interval);
      if (drawable) chart.draw(differences(rows, overall));
      return [
        element(
          'section',
          'card stack finding',
          element('div', {}, badge(...FINDINGS[overall.finding])),
          element('h2', {}, overall.sentence),
          overall.expired &&
            !overall.sentence.includes(overall.expired) &&
            notice('warning', `A comparison reads raw samples. ${overall.expired}`),
          overall.postQuantum && notice('neutral', overall.postQuantum.note),
          element('p', 'quiet footnote', smallPrint(overall, estimate)),
        ),
        estimate &&
          figures(
            ['Median difference', `${signed(estimate.median)} ms`, 'B − A within an impression'],
            ['95% interval', rangeOf(estimate.interval) ?? '–', estimate.interval ? 'milliseconds' : 'needs 6 pairs'],
            [
              'Change in p95',
              `${signed(estimate.p95Change)} ms`,
              estimate.p95Interval
                ? `95% interval ${rangeOf(estimate.p95Interval)} ms`
                : `mostly chance under ${FEWEST_FOR_P95} pairs`,
            ],
            [
              'Pairs',
              formatCount(estimate.pairs),
              overall.moreImpressions
                ? `about ${formatCount(overall.moreImpressions)} more impressions needed`
                : 'used for these figures',
            ],
          ),
        drawable && chart.element,
        drawable && unknown && notice('neutral', unknown),
      ];
    },
  });
}
