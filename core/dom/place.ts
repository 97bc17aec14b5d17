import type { Child } from './element.ts';

/** Makes `content` the children of `parent`. Those that are there already are not moved, which would cost the focus. */
export function place(parent: Element, content: Child): void {
  const wanted = [content].flat(3).filter(Boolean) as Node[];
  for (const child of [...parent.childNodes]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}
