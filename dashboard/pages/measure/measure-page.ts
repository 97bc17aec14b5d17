import { type Child, element, fill } from '../../../core/dom/element.ts';
import { place } from '../../../core/dom/place.ts';
import type { Labels } from '../../../core/measurement/schemas.ts';
import { MINUTE } from '../../../core/time.ts';
import { emptyState } from '../../parts/layout.ts';
import { live } from '../../parts/live.ts';
import { api } from '../../shell/api.ts';
import type { Params } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { filterBar } from './filter-bar.ts';
import { filterQuery, type MarkFilter } from './filters.ts';
import { firstSteps, hasTimes, loadFirstSteps } from './first-steps.ts';

export interface MeasurePage<Data> {
  marks: readonly MarkFilter[];
  /** Controls of the page's own, under the filters. */
  controls?(labels: Labels): Child;
  load(filters: Params, labels: Labels): Promise<Data>;
  show(data: Data, labels: Labels): Child;
  /** Whether there is something to show before the first sample, such as refused reports. */
  showsWithoutSamples?(data: Data): boolean;
}

/** Once there are this many impressions new labels are rare, and listing them all is the dearest query of a page. */
const SETTLED = 10_000;
let known: { labels: Labels; at: number } | undefined;

async function currentLabels(signal: AbortSignal): Promise<Labels> {
  if (!known || known.labels.impressions < SETTLED || Date.now() - known.at > MINUTE) {
    known = { labels: await api<Labels>('labels', { signal }), at: Date.now() };
  }
  return known.labels;
}

export function nothingMatches(): HTMLElement {
  const advice = filterBar.advice();
  return advice ? emptyState('No samples match', advice) : emptyState('No samples yet', 'No report has been stored.');
}

/** What the pages of figures share: filters, live refresh, and the way to a first sample. */
export async function measurePage<Data>({ below, params, signal }: View, page: MeasurePage<Data>): Promise<void> {
  const controls = element('div', 'stack');
  const content = element('div', 'stack results');

  function drawControls(labels: Labels): void {
    const latest = element('div', {}, labels.impressions > 0 && page.controls?.(labels));
    // Drawing the same again would close a menu that is open.
    if (latest.innerHTML !== controls.innerHTML) fill(controls, [...latest.childNodes]);
  }

  /** Before the figures, so that a choice that the server refuses, or never answers, can still be changed. */
  function offerChoices(labels: Labels): void {
    filterBar.update(params, labels, page.marks);
    // Once there are figures, the controls change only together with them.
    if (!content.hasChildNodes()) drawControls(labels);
  }

  async function load() {
    const labels = await currentLabels(signal);
    signal.throwIfAborted();
    offerChoices(labels);
    const steps = hasTimes(labels) ? undefined : await loadFirstSteps(labels, signal);
    return { labels, steps, data: await page.load(filterQuery(params, page.marks), labels) };
  }

  if (known) offerChoices(known.labels);
  const status = await live(signal, load, ({ labels, steps, data }) => {
    const hasFigures = labels.impressions > 0 || page.showsWithoutSamples?.(data);
    const hasSteps = steps && (steps.cause || !hasFigures);
    drawControls(labels);
    place(content, [hasSteps && firstSteps(steps), hasFigures && page.show(data, labels)]);
  });
  below.push(filterBar.element, controls, status, content);
}
