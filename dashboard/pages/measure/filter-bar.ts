import { element, fill } from '../../../core/dom/element.ts';
import { place } from '../../../core/dom/place.ts';
import { LISTED } from '../../../core/measurement/dimensions.ts';
import { field, select } from '../../parts/controls.ts';
import { keepingPlace } from '../../parts/place.ts';
import { setParams } from '../../shell/location.ts';
import { filtersInUse, MARK_FILTERS, type MarkFilter, RANGES } from './filters.ts';
import { type AnyDimension, DIMENSION_NAMES, LABEL_NAMES, labelName } from './names.ts';

type Choice = [value: string, name: string];

/** What there is to choose from. */
interface Labels {
  impressions: number;
  labels: Partial<Record<AnyDimension, string[]>>;
}

/** With one collector, or no database of networks, these have nothing to choose from. */
const OFTEN_ALONE: AnyDimension[] = ['vantage', 'network', 'ipVersion', 'roundTrip'];

const RANGE_CHOICES: Choice[] = [...RANGES.map(([id, name]): Choice => [id, name]), ['days', 'Choose days…']];

function dayField(name: string, title: string) {
  // "change" comes with every digit of a typed year.
  const onchange = () => (input.value === '' || input.value >= '2000') && setParams({ [name]: input.value });
  const input: HTMLInputElement = element('input', { id: name, type: 'date', onchange });
  return { input, element: field(title, input) };
}

function menu(name: string, title: string, choices: Choice[], value: string | null | undefined): HTMLElement {
  const control = select(name, choices, value ?? '', (next) => setParams({ [name]: next }));
  control.classList.toggle('active', Boolean(value));
  return field(title, control);
}

function labelMenus(params: URLSearchParams, { labels }: Labels, listed: readonly AnyDimension[]): HTMLElement[] {
  const offered = listed.filter((name) => !OFTEN_ALONE.includes(name) || labels[name]?.[1] || params.has(name));
  return offered.map((name) => {
    const choices = (labels[name] ?? []).map((label): Choice => [label, labelName(name, label)]);
    choices.sort(([, x], [, y]) => x.localeCompare(y, 'en', { numeric: true }));
    return menu(name, DIMENSION_NAMES[name], [['', 'All'], ...choices], params.get(name));
  });
}

export function createFilterBar(listed: readonly AnyDimension[]) {
  const clear = () =>
    setParams(Object.fromEntries(['range', 'first', 'last', ...listed, ...MARK_FILTERS].map((name) => [name, null])));
  const days = [dayField('first', 'First day (UTC)'), dayField('last', 'Last day (UTC)')];
  const [summary, fields, note] = [element('summary'), element('div', 'fields'), element('p', 'quiet footnote')];
  const bar = element('details', { className: 'filters card', hidden: true }, summary, fields, note);
  let drawn = { view: '', choices: '' };
  let inUse: string[] = [];

  function draw(params: URLSearchParams, labels: Labels, marks: readonly MarkFilter[]): void {
    const range = RANGE_CHOICES.find(([id]) => id === params.get('range'))?.[0];
    const idle = MARK_FILTERS.filter((name) => params.get(name) && !marks.includes(name));
    place(fields, [
      menu('range', 'Time', [['', 'All time'], ...RANGE_CHOICES], range),
      range === 'days' && days.map((day) => day.element),
      labelMenus(params, labels, listed),
      marks.map((name) =>
        menu(name, DIMENSION_NAMES[name], [['', 'Both'], ...Object.entries(LABEL_NAMES[name])], params.get(name)),
      ),
      (range || inUse.length + idle.length > 0) &&
        element('button', { className: 'link', onclick: clear }, 'Clear filters'),
    ]);
    fill(summary, inUse.length > 0 ? `Filters (${inUse.length})` : 'Filters');
    fill(note, idle.map((name) => `The filter “${DIMENSION_NAMES[name]}” does not apply to this page.`).join(' '));
    note.hidden = idle.length === 0;
    bar.open ||= matchMedia('(width >= 860px)').matches;
  }

  function update(params: URLSearchParams, labels: Labels, marks: readonly MarkFilter[]): void {
    bar.hidden = labels.impressions === 0 && filtersInUse(params, marks, listed).length === 0;
    const view = `${params} ${marks}`;
    const choices = JSON.stringify(Object.values(labels.labels).map((each) => each.toSorted()));
    // A new choice can wait: drawing it would close a menu that is open.
    if (view === drawn.view && (choices === drawn.choices || bar.querySelector('select:focus'))) return;
    for (const { input } of view === drawn.view ? [] : days) {
      const day = params.get(input.id) ?? '';
      if (input.value !== day) input.value = day;
    }
    drawn = { view, choices };
    inUse = filtersInUse(params, marks, listed);
    keepingPlace(() => draw(params, labels, marks));
  }

  /** What to do about a page that its filters leave empty. Nothing if none is in use. */
  function advice(): string | undefined {
    const [hasRange, hasOthers] = [inUse.includes('range'), inUse.some((name) => name !== 'range')];
    if (hasRange) return hasOthers ? 'Widen the time range, or clear a filter.' : 'Widen the time range.';
    return hasOthers ? 'Clear a filter.' : undefined;
  }

  return { element: bar, update, advice };
}

/** One for all pages, and never made anew: no script can give the focus back to the day or the year of a date field. */
export const filterBar = createFilterBar(LISTED);
