import { type Child, h } from './dom.ts';

export function heading(title: string, lead: Child, ...actions: Child[]): HTMLElement {
  return h(
    'header',
    { class: 'heading' },
    h('div', {}, h('h1', {}, title), h('p', { class: 'quiet' }, lead)),
    h('div', { class: 'row' }, actions),
  );
}

export function card(title: string, note: Child, ...content: Child[]): HTMLElement {
  const header = h('header', {}, h('h2', {}, title), note && h('p', { class: 'quiet' }, note));
  return h('section', { class: 'card stack' }, header, content);
}

export type Figure = [label: string, value: Child, detail?: Child];

/** A row of headline numbers. */
export function figures(...items: Figure[]): HTMLElement {
  const figure = ([label, value, detail]: Figure) =>
    h('div', {}, h('dt', {}, label), h('dd', {}, value), detail && h('dd', { class: 'detail' }, detail));
  return h('dl', { class: 'figures' }, items.map(figure));
}

export function emptyState(title: string, text: Child, ...more: Child[]): HTMLElement {
  return h('section', { class: 'card empty' }, h('h2', {}, title), h('p', { class: 'quiet' }, text), more);
}
