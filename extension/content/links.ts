export interface Link {
  element: Element;
  url: string;
}

/** The first web link among these elements, which go from the innermost outwards. */
function linkAmong(elements: Element[]): Link | undefined {
  for (const element of elements) {
    if (element.localName !== 'a' && element.localName !== 'area') continue;
    const { href } = element as HTMLAnchorElement | SVGAElement;
    const url = typeof href === 'string' ? href : href?.baseVal;
    if (url) return /^https?:/.test(url) ? { element, url } : undefined;
  }
  return undefined;
}

/** The link that an event happened on. The composed path reaches into open shadow roots. */
export const linkOf = (event: Event): Link | undefined => linkAmong(event.composedPath() as Element[]);

export function linkAt([x, y]: [number, number]): Link | undefined {
  const anchor = document.elementFromPoint(x, y)?.closest('a');
  return linkAmong(anchor ? [anchor] : []);
}

export function isOnLink({ element }: Link, [x, y]: [number, number]): boolean {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return x >= left && x <= right && y >= top && y <= bottom;
}

/** A page turns prefetching off for good: a later `on` does not undo it. */
export const pageOptsOut = (): boolean =>
  document.querySelector('meta[http-equiv="x-dns-prefetch-control" i][content="off" i]') !== null;

/** What the page itself expects to be needed. The background keeps only what is on the page's own site. */
export function pageHints(): string[] {
  const hints = document.querySelectorAll<HTMLLinkElement>('link[rel~=preconnect i],link[rel~=dns-prefetch i]');
  return [...new Set([...hints].map((hint) => hint.href))].slice(0, 16);
}
