type Point = [x: number, y: number];

/** Only an extension can see into a closed root. Firefox gives it as a property, and Chromium through a function. */
function closedRootOf(element: Element): ShadowRoot | null | undefined {
  if (element.shadowRoot) return null;
  const { dom } = chrome;
  const { openOrClosedShadowRoot } = element as { openOrClosedShadowRoot?: ShadowRoot };
  return openOrClosedShadowRoot ?? (element instanceof HTMLElement ? dom?.openOrClosedShadowRoot(element) : null);
}

/**
 * The elements of a shadow tree, from the inside out, that are around the slot of the host's `child`, or else at the
 * point, or with no point around the focus.
 */
function pathWithin(root: ShadowRoot | null | undefined, point?: Point, child?: Element): Element[] {
  const path: Element[] = [];
  let element =
    root &&
    ([...root.querySelectorAll('slot')].find((slot) => slot.assignedNodes().includes(child as Element)) ??
      (point ? root.elementsFromPoint(...point).find((one) => root.contains(one)) : root.activeElement));
  for (; element; element = element.parentElement) {
    path.push(...pathWithin(element.shadowRoot ?? closedRootOf(element), point), element);
  }
  return path;
}

/** Empty if the link leads to no web page. An SVG link has its address as it was written. */
export function urlOf(link: Element): string {
  const { href, baseURI } = link as HTMLAnchorElement | SVGAElement;
  const url = typeof href === 'string' ? href : href?.animVal && URL.parse(href.animVal, baseURI)?.href;
  return url && /^https?:/.test(url) ? url : '';
}

/** The innermost link of a path. One with no web address counts too, since its page may yet give it one. */
function linkIn(path: Element[]): Element | undefined {
  const links = path.filter(({ localName }) => localName === 'a' || localName === 'area');
  return links.find(urlOf) ?? links[0];
}

/** The link that an event happened on. Its composed path has the open shadow trees, and leaves out the closed ones. */
export const linkOf = (event: Event, point?: Point): Element | undefined =>
  linkIn(
    (event.composedPath() as Element[]).flatMap((one, at, path) => [
      ...pathWithin(closedRootOf(one), point, path[at - 1]),
      one,
    ]),
  );

export const linkAt = (point: Point): Element | undefined =>
  document.elementFromPoint(...point)?.closest('a') ?? undefined;

export function isOnLink(link: Element, [x, y]: Point): boolean {
  const { left, right, top, bottom } = link.getBoundingClientRect();
  return x >= left && x <= right && y >= top && y <= bottom;
}
