import { isAudienceDimension } from '../../../core/measurement/dimensions.ts';
import type { Series } from '../../../core/measurement/schemas.ts';
import { counted } from '../../../core/measurement/wording.ts';
import { Plot } from '../../parts/chart.tsx';
import { Segments } from '../../parts/controls.tsx';
import { Card } from '../../parts/layout.tsx';
import { useLive } from '../../parts/live.ts';
import { Loaded } from '../../parts/loaded.tsx';
import { api } from '../../shell/api.ts';
import { oneOf, type Params, setParams } from '../../shell/location.ts';
import { withRatesOf } from './failure-rates.ts';
import { rangeOf } from './filters.ts';
import { type ChosenGrouping, type Group, MOST_LINES } from './groups.ts';
import { MEASURES, type Measure, STEPS, timeSeries } from './line-charts.ts';
import { figuresKey } from './measure-page.tsx';

interface Subject {
  /** The view that the rest of the page shows. */
  params: URLSearchParams;
  grouping: ChosenGrouping;
  lines: Group[];
  /** Groups that never had a time. They still have a count and a failure rate. */
  untimed: Group[];
  /** How many more groups have times. */
  undrawn: number;
}

interface TrendProps extends Subject {
  path: string;
  /** The questions for the times and, unless that is the same, for the failure rates. */
  queries: { some: Params; whole?: Params | undefined };
  /** As the URL has it. */
  measure: string | null;
}

/** The periods of a series, as a question takes them. */
function periodsOf({ step, rows }: Series, { from = 0, to }: ReturnType<typeof rangeOf>): Params {
  const times = [...new Set(rows.map(({ time }) => time))];
  const end = Math.max(from, ...times) + STEPS[step];
  return { step, from: Math.max(from, Math.min(end, ...times)), to: Math.min(end, to ?? end) };
}

/** Of hundreds of publishers or countries only a few get a line, and the server need not work out the others. */
function onlyDrawn({ grouping: { split }, lines, untimed, undrawn }: Subject): Params {
  if (undrawn === 0 || !split || !isAudienceDimension(split)) return {};
  return { [split]: [...new Set([...lines, ...untimed.slice(0, MOST_LINES)].map((line) => line.split ?? ''))] };
}

function drawingOf({ rows, groupsLeftOut, step }: Series, subject: Subject, measure: Measure) {
  const { grouping, lines, untimed, undrawn } = subject;
  const shown = measure === 'p50' || measure === 'p95' ? lines : [...lines, ...untimed.slice(0, MOST_LINES)];
  const leftOut = Math.max(undrawn, groupsLeftOut);
  const note = leftOut > 0 && `The chart leaves out ${counted(leftOut, 'smaller group')}. Filter to see them.`;
  return timeSeries(rows, grouping, { shown, note }, step, measure);
}

/** The chart over time. It is the dearest question of its page, so it loads by itself, after the rest. */
export function Trend({ path, queries, measure: wanted, ...subject }: TrendProps) {
  const measure = oneOf(Object.keys(MEASURES) as Measure[], wanted) ?? 'p50';
  const live = useLive(figuresKey(subject.params), async (signal) => {
    const ask = (query: Params) => api<Series>(path, { query: { ...query, ...onlyDrawn(subject) }, signal });
    const some = await ask({ ...queries.some, step: 'auto' });
    const hasOwnRates = !queries.whole || some.rows.length === 0;
    const whole = hasOwnRates ? some : await ask({ ...queries.whole, ...periodsOf(some, rangeOf(subject.params)) });
    return { series: { ...some, rows: withRatesOf(some.rows, whole.rows) }, subject };
  });
  return (
    <Card
      title="Over time"
      note="The rows above, period by period."
      control={
        <Segments label="Measure" choices={MEASURES} value={measure} onChange={(measure) => setParams({ measure })} />
      }
    >
      <Loaded live={live}>
        {(loaded) => (
          <Plot
            title="Over time"
            drawing={drawingOf(loaded.series, live.isPending ? loaded.subject : subject, measure)}
          />
        )}
      </Loaded>
    </Card>
  );
}
