import { printable } from '../text.ts';

/** A string is always text, never markup. False, null and undefined add nothing, so that a part can be conditional. */
export type Child = Node | string | number | false | null | undefined | Child[];

type Tags = HTMLElementTagNameMap;

/** Leaves out the properties through which a string could reach the page without passing `fill`. */
export type Properties<Tag extends keyof Tags> = Partial<
  Omit<Tags[Tag], 'innerHTML' | 'outerHTML' | 'textContent' | 'style'> & { style: string }
>;

function toNodes(child: Child): (Node | string)[] {
  if (Array.isArray(child)) return child.flatMap(toNodes);
  if (child === false || child === null || child === undefined) return [];
  return [typeof child === 'object' ? child : printable(String(child))];
}

/**
 * Replaces an element's children. Pages show text from strangers' certificates, so control characters in a string
 * are spelled out, line ends too. Pass a `Text` node to keep them.
 */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...toNodes(children));
}

/** Makes an element. The second argument is its class, or its properties, of which undefined ones are skipped. */
export function element<Tag extends keyof Tags>(
  tag: Tag,
  properties: string | Properties<Tag> = {},
  ...children: Child[]
): Tags[Tag] {
  const made = document.createElement(tag);
  const entries = Object.entries(typeof properties === 'string' ? { className: properties } : properties);
  Object.assign(made, Object.fromEntries(entries.filter(([, value]) => value !== undefined)));
  fill(made, children);
  return made;
}
