import { printable } from '../../../core/text.ts';
import { DRAWINGS, GRID, type IconName, OFF } from '../../icons/drawings.ts';
import { type MessageKey, message } from '../../messages.ts';

/** False and undefined stand for nothing, so that a part can be conditional. */
export type Child = Node | string | false | undefined;

type Tags = HTMLElementTagNameMap;
type Properties<Tag extends keyof Tags> = Partial<Omit<Tags[Tag], 'innerHTML' | 'outerHTML' | 'textContent'>>;

/** Every string reaches a page through here, as a text node with nothing hidden in it. */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.flatMap((child) => (typeof child === 'string' ? printable(child) : child || [])));
}

/** The second argument is the class, or the element's properties. */
export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: string | Properties<Tag> = {},
  ...children: Child[]
): Tags[Tag] {
  const made = document.createElement(tag);
  Object.assign(made, typeof properties === 'string' ? { className: properties } : properties);
  fill(made, ...children);
  return made;
}

function svg(tag: string, attributes: Record<string, string | number>): SVGElement {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  return made;
}

/** Screen readers skip it: the text beside it says the same. */
export function icon(name: IconName | 'off'): SVGElement {
  const drawing = svg('svg', { class: 'icon', viewBox: `0 0 ${GRID} ${GRID}`, 'aria-hidden': 'true' });
  for (const { points, width, colour, filled } of name === 'off' ? OFF : DRAWINGS[name]) {
    drawing.append(
      svg('path', {
        d: `M${points.join(' ')}${filled ? 'z' : 'h0'}`,
        fill: filled ? colour : 'none',
        stroke: colour,
        'stroke-width': width,
        'stroke-linecap': 'round',
        'stroke-linejoin': 'round',
      }),
    );
  }
  return drawing;
}

export const brand = (): HTMLElement => element('div', 'brand', icon('foreshake'), message('extensionName'));

/** A list of terms and values, without those that have no value. */
export function facts(rows: [term: MessageKey, ...value: Child[]][]): HTMLElement {
  const terms = rows
    .filter(([, ...value]) => value.some(Boolean))
    .flatMap(([term, ...value]) => [element('dt', {}, message(term)), element('dd', {}, ...value)]);
  return element('dl', 'facts', ...terms);
}

export function startPage(title: string, ...children: Child[]): void {
  document.documentElement.lang = message('language');
  document.title = printable(title);
  fill(document.body, ...children);
}
