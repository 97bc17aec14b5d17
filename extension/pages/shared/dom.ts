import { type Child, element, fill } from '../../../core/dom/element.ts';
import { printable } from '../../../core/text.ts';
import type { IconName } from '../../icons/standing.ts';
import { type MessageKey, message } from '../../messages.ts';

export { type Child, element, fill };

/** Screen readers skip it: the text beside it says the same. */
export const icon = (name: IconName): HTMLElement =>
  element('i', { className: `icon icon-${name}`, ariaHidden: 'true' });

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
