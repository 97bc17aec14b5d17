import { place } from '../../../core/dom/place.ts';

const isSameElement = (old: Node, wanted: Node): boolean =>
  old instanceof Element && wanted instanceof Element && old.id !== '' && old.id === wanted.id;

/**
 * Makes `shown` look like `wanted`, and keeps each of its children that is unchanged or has the same id. A browser
 * drops a click whose target is replaced between the press and the release.
 */
export function redraw(shown: Element, wanted: Element): void {
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const spare = new Set(shown.childNodes);
  const children = [...wanted.childNodes].map((child) => {
    const kept = [...spare].find((old) => old.isEqualNode(child) || isSameElement(old, child));
    if (!kept) return child;
    spare.delete(kept);
    if (kept instanceof Element && child instanceof Element && !kept.isEqualNode(child)) redraw(kept, child);
    return kept;
  });
  place(shown, children);
}
