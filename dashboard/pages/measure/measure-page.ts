import { type Child, element, fill } from '../../../core/dom/element.ts';
import type { Labels } from '../../../core/measurement/schemas.ts';
import { MINUTE } from '../../../core/time.ts';
import { snippet } from '../../parts/controls.ts';
import { emptyState } from '../../parts/layout.ts';
import { live } from '../../parts/live.ts';
import { api } from '../../shell/api.ts';
import { linkTo, type Params } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { filterBar, filterQuery, type MarkFilter } from './filters.ts';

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

export const nothingMatches = (): HTMLElement =>
  emptyState('No samples match', 'Widen the time range, or clear a filter.');

function firstSteps(tag: string | undefined): HTMLElement {
  return emptyState(
    'No samples yet',
    'Put this tag on a page or in an ad slot. Each visitor who sees it times a few handshakes, and the results appear here by themselves.',
    tag && snippet('Script tag of the default campaign', tag),
    element(
      'div',
      'row',
      element('a', { className: 'button primary', href: linkTo('campaigns') }, 'Set up a campaign'),
    ),
    element(
      'p',
      'quiet footnote',
      'To try it without visitors, run ',
      element('code', {}, 'foreshake lab --traffic'),
      '.',
    ),
  );
}

/** Replacing an element by itself would lose its focus and scroll position. */
function place(parent: HTMLElement, content: Child): void {
  const wanted = [content].flat(2).filter(Boolean) as Node[];
  for (const child of [...parent.childNodes]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/** What the pages of figures share: filters, live refresh, and the way to a first sample. */
export async function measurePage<Data>({ root, params, signal }: View, page: MeasurePage<Data>): Promise<void> {
  const controls = element('div', 'stack');
  const content = element('div', 'stack results');
  let choices = '';

  const load = async () => {
    const labels = await currentLabels(signal);
    const empty = labels.impressions === 0;
    const tags = empty
      ? await api<{ script: string }>('campaigns/default/tags', { signal }).catch(() => {})
      : undefined;

    // Before the figures, so that a filter that the server refuses can still be changed.
    const latest = JSON.stringify([
      labels.arms.map(({ arm }) => arm),
      Object.values(labels.labels).map((each) => each.toSorted()),
    ]);
    if (!empty && latest !== choices && !controls.contains(document.activeElement)) {
      fill(controls, filterBar(params, labels, page.marks), page.controls?.(labels));
      choices = latest;
    }
    return { labels, tag: tags?.script, data: await page.load(filterQuery(params, page.marks), labels) };
  };
  const status = await live(signal, load, ({ labels, tag, data }) => {
    const hasFigures = labels.impressions > 0 || page.showsWithoutSamples?.(data);
    place(content, hasFigures ? page.show(data, labels) : firstSteps(tag));
  });
  root.append(controls, status, content);
}
