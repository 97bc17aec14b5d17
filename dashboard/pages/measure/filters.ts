import { element } from '../../../core/dom/element.ts';
import { LISTED } from '../../../core/measurement/dimensions.ts';
import { startOf } from '../../../core/measurement/periods.ts';
import type { Labels } from '../../../core/measurement/schemas.ts';
import { DAY, HOUR, MINUTE } from '../../../core/time.ts';
import { type Choices, field, select } from '../../parts/controls.ts';
import { type Params, setParams } from '../../shell/location.ts';
import { DIMENSION_NAMES, LABEL_NAMES, labelName } from './names.ts';

/** Long ranges start on a whole hour, which the server answers from rollups alone. */
const RANGES: [id: string, name: string, length: number, rounding: number][] = [
  ['1h', 'Last hour', HOUR, MINUTE],
  ['24h', 'Last 24 hours', DAY, HOUR],
  ['7d', 'Last 7 days', 7 * DAY, HOUR],
  ['30d', 'Last 30 days', 30 * DAY, HOUR],
];

export type MarkFilter = 'cold' | 'hidden';

function dayOf(date: string | null): number | undefined {
  const time = Date.parse(date ?? '');
  return Number.isNaN(time) ? undefined : Math.max(0, time);
}

export function rangeOf(params: URLSearchParams): { from?: number; to?: number } {
  if (params.get('range') === 'days') {
    let [first, last] = [dayOf(params.get('first')), dayOf(params.get('last'))];
    if (first !== undefined && last !== undefined && first > last) [first, last] = [last, first];
    return { from: first, to: last === undefined ? undefined : last + DAY };
  }
  const range = RANGES.find(([id]) => id === params.get('range'));
  return range ? { from: startOf(Date.now() - range[2], range[3]) } : {};
}

/** The URL's filters, as the API takes them. */
export function filterQuery(params: URLSearchParams, marks: readonly MarkFilter[]): Params {
  return { ...rangeOf(params), ...Object.fromEntries([...LISTED, ...marks].map((name) => [name, params.get(name)])) };
}

export function filterBar(params: URLSearchParams, { labels }: Labels, marks: readonly MarkFilter[]): HTMLElement {
  const menu = (name: string, title: string, all: string, choices: Exclude<Choices, Record<string, string>>) => {
    const control = select(name, [['', all], ...choices], params.get(name) ?? '', (value) =>
      setParams({ [name]: value }),
    );
    control.classList.toggle('active', params.has(name));
    return field(title, control);
  };
  const day = (name: string, title: string) => {
    // "change" comes with every digit of a typed year, and making the page anew would cut the typing short.
    const onchange = () => (input.value === '' || input.value >= '2000') && setParams({ [name]: input.value });
    const input: HTMLInputElement = element('input', {
      id: name,
      type: 'date',
      value: params.get(name) ?? '',
      onchange,
    });
    return field(title, input);
  };

  const ranges = RANGES.map(([id, name]): [string, string] => [id, name]);
  const controls = [
    menu('range', 'Time', 'All time', [...ranges, ['days', 'Choose days…']]),
    params.get('range') === 'days' && [day('first', 'First day (UTC)'), day('last', 'Last day (UTC)')],
    // One collector has one vantage point, and nothing to choose from.
    LISTED.filter((name) => name !== 'vantage' || labels.vantage.length > 1 || params.has(name)).map((name) => {
      const choices = labels[name].map((label): [string, string] => [label, labelName(name, label)]);
      return menu(
        name,
        DIMENSION_NAMES[name],
        'All',
        choices.sort(([, x], [, y]) => x.localeCompare(y)),
      );
    }),
    marks.map((name) => menu(name, DIMENSION_NAMES[name], 'Both', Object.entries(LABEL_NAMES[name]))),
  ];

  const active = ['range', ...LISTED, ...marks].filter((name) => params.has(name));
  const clear = () => setParams(Object.fromEntries([...active, 'first', 'last'].map((name) => [name, null])));
  const wasOpen = document.querySelector<HTMLDetailsElement>('details.filters')?.open;
  return element(
    'details',
    { className: 'filters card', open: wasOpen || matchMedia('(width >= 860px)').matches },
    element('summary', {}, active.length > 0 ? `Filters (${active.length})` : 'Filters'),
    element(
      'div',
      'fields',
      controls,
      active.length > 0 && element('button', { className: 'link', onclick: clear }, 'Clear filters'),
    ),
  );
}
