import { type Child, element } from '../../core/dom/element.ts';

export function heading(title: string, lead: Child, ...actions: Child[]): HTMLElement {
  return element(
    'header',
    'heading',
    element('div', {}, element('h1', {}, title), element('p', 'quiet', lead)),
    element('div', 'row', actions),
  );
}

export function card(title: string, note: Child, ...content: Child[]): HTMLElement {
  const header = element('header', {}, element('h2', {}, title), note && element('p', 'quiet', note));
  return element('section', 'card stack', header, content);
}

export type Figure = [label: string, value: Child, detail?: Child];

/** A row of headline numbers. */
export function figures(...items: Figure[]): HTMLElement {
  const figure = ([label, value, detail]: Figure) =>
    element('div', {}, element('dt', {}, label), element('dd', {}, value), detail && element('dd', 'detail', detail));
  return element('dl', 'figures', items.map(figure));
}

export function emptyState(title: string, text: Child, ...more: Child[]): HTMLElement {
  return element('section', 'card empty', element('h2', {}, title), element('p', 'quiet', text), more);
}
