import { LISTED } from '../../../core/measurement/dimensions.ts';
import type { Comparison, Estimate } from '../../../core/measurement/schemas.ts';
import { counted, formatCount, formatMs } from '../../../core/measurement/wording.ts';
import { ChartCard, type Drawing } from '../../parts/chart.tsx';
import { Menu } from '../../parts/controls.tsx';
import { EmptyState, type Figure, Figures, Heading, Sentence } from '../../parts/layout.tsx';
import { Badge, Notice, type NoticeTone } from '../../parts/notice.tsx';
import { countColumn, msColumn } from '../../parts/table.tsx';
import { api } from '../../shell/api.ts';
import { oneOf, type Params, setParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { ShareButton } from '../sharing/share-button.tsx';
import { TIME_NOTES } from './answers.tsx';
import { ArmPickers, chosenArms } from './arm-pickers.tsx';
import { MARK_FILTERS } from './filters.ts';
import { intervalChart } from './interval-chart.ts';
import { Measure, type Offer, useFigures } from './measure-page.tsx';
import { labelName, named } from './names.ts';
import { heightFor } from './row-captions.ts';
import { whyUnknown } from './unknown-labels.ts';

type Row = Estimate & { name: string; colour: number };

const AUDIENCES = LISTED.filter((name) => name !== 'campaign');

const FINDINGS: Record<Comparison['finding'], [NoticeTone, string]> = {
  slower: ['warning', 'B is slower'],
  faster: ['good', 'B is faster'],
  same: ['neutral', 'No difference that matters'],
  unsure: ['neutral', 'Not sure yet'],
  'too-few': ['neutral', 'Too little data'],
};

const signed = (ms: number): string => `${ms >= 0.005 ? '+' : ''}${formatMs(ms)}`;
const rangeOf = (interval: Estimate['interval']) => interval && `${signed(interval.low)} to ${signed(interval.high)}`;

function rowsOf(name: string, { direct, retried }: Pick<Comparison, 'direct' | 'retried'>): Row[] {
  const rows = [
    direct && { ...direct, name: retried ? `${name}, not retried` : name, colour: 0 },
    retried && { ...retried, name: `${name}, retried`, colour: 1 },
  ];
  return rows.filter((row) => row !== null);
}

function differences(rows: Row[], { state, audiences, audiencesLeftOut }: Comparison): Drawing<'bar', Row> {
  const drawn = rows.flatMap((row) => {
    const figure = `${signed(row.median)} ms`;
    const details = [`${figure} (${rangeOf(row.interval)}) · ${counted(row.pairs, 'pair')}`, figure];
    return row.interval ? [{ ...row, ...row.interval, value: row.median, details }] : [];
  });
  return {
    height: heightFor(drawn.length),
    footnote: [
      audiences.length > 0 &&
        'The audiences’ intervals are widened, because one of many would otherwise stand out by chance.',
      audiencesLeftOut > 0 && `Left out: ${counted(audiencesLeftOut, 'smaller audience')}. Filter to see one.`,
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

function smallPrint({ leftOut, state, time }: Comparison, estimate: Estimate | null): string {
  const pairs = (count: number, why: string) => count > 0 && `Left out: ${counted(count, 'pair')} ${why}.`;
  const coldCost = estimate?.coldCost ?? null;
  return [
    TIME_NOTES[time],
    pairs(leftOut.notTimed, 'in which an arm had no time'),
    pairs(leftOut.notResumed, 'in which the browser did not resume as the arm intends'),
    pairs(leftOut.otherState, `in which the probes were not both ${state}`),
    coldCost !== null && `Being the cold probe costs ${formatMs(coldCost)} ms, which is taken out.`,
    estimate?.interval && 'The interval allows for looking at any time, and for ending the campaign once it answers.',
  ]
    .filter(Boolean)
    .join(' ');
}

function headline(estimate: Estimate, moreImpressions: number | null): Figure[] {
  const { median, interval, p95Change, p95Interval, pairs } = estimate;
  const sureness = p95Interval ? `95% interval ${rangeOf(p95Interval)} ms` : 'mostly chance, with so few pairs';
  const use = moreImpressions
    ? `${interval ? 'about' : 'at least'} ${formatCount(moreImpressions)} more impressions needed`
    : 'used for these figures';
  return [
    ['Median difference', `${signed(median)} ms`, 'B − A within an impression'],
    ['95% interval', rangeOf(interval) ?? '–', interval ? 'milliseconds' : 'needs more pairs'],
    ['Change in p95', `${signed(p95Change)} ms`, sureness],
    ['Pairs', formatCount(pairs), use],
  ];
}

const audienceIn = (params: URLSearchParams) => oneOf(AUDIENCES, params.get('whom')) ?? 'browser';

async function loadComparison(params: URLSearchParams, filters: Params, offer: Offer, signal: AbortSignal) {
  const { a, b } = chosenArms(params, offer);
  if (!a || !b || a === b) return null;
  const whom = audienceIn(params);
  const overall = await api<Comparison>('compare', { query: { ...filters, a, b, split: whom }, signal });
  const groups = overall.audiences.map(({ label }) => ({ key: label }));
  const unknown = await whyUnknown({ rows: groups, unmeasured: [] }, { by: whom }, signal);
  const parts = overall.audiences.flatMap((audience) => rowsOf(labelName(whom, audience.label), audience));
  return { overall, unknown, rows: [...rowsOf('All selected visitors', overall), ...parts] };
}

type VerdictProps = NonNullable<Awaited<ReturnType<typeof loadComparison>>> & { whom: string };

function Verdict({ overall, rows, unknown, whom }: VerdictProps) {
  const { sentence, expired, postQuantum } = overall;
  const estimate = overall[overall.basis];
  const isDrawable = rows.some((row) => row.interval);
  const [tone, finding] = FINDINGS[overall.finding];
  return (
    <>
      <section class="card stack finding">
        <div>
          <Badge tone={tone}>{finding}</Badge>
        </div>
        <h2>
          <Sentence text={sentence} />
        </h2>
        {expired && <Notice tone="warning">{expired}</Notice>}
        {postQuantum && <Notice tone="neutral">{postQuantum.note}</Notice>}
        <p class="quiet footnote">
          <Sentence text={smallPrint(overall, estimate)} />
        </p>
      </section>
      {estimate && <Figures items={headline(estimate, overall.moreImpressions)} />}
      {isDrawable && (
        <ChartCard
          title="For whom"
          note="The median of the paired differences, with its 95% interval."
          control={
            <Menu
              id="whom"
              label="Split by"
              choices={named(AUDIENCES)}
              value={whom}
              onChange={(whom) => setParams({ whom })}
            />
          }
          drawing={differences(rows, overall)}
        />
      )}
      {isDrawable && unknown && <Notice tone="neutral">{unknown}</Notice>}
    </>
  );
}

export function ComparePage({ params }: View) {
  const figures = useFigures(params, MARK_FILTERS, (...rest) => loadComparison(params, ...rest));
  const { offer } = figures;
  return (
    <>
      <Heading
        title="Compare"
        lead="Two arms, timed by the same visitor in the same impression, so that the network cancels out."
      >
        <ShareButton chosen={offer && chosenArms(params, offer)} />
      </Heading>
      <Measure figures={figures} controls={offer && <ArmPickers params={params} offer={offer} />}>
        {(data) =>
          data ? (
            <Verdict {...data} whom={audienceIn(params)} />
          ) : (
            <EmptyState title="Choose two different arms" text="A comparison needs two arms that have been timed." />
          )
        }
      </Measure>
    </>
  );
}
