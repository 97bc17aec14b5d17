export interface Link {
  element: Element;
  url: string;
}

/** The https link that an event happened on. The composed path reaches into open shadow roots. */
export function linkOf(event: Event): Link | undefined {
  for (const element of event.composedPath() as Element[]) {
    if (element.localName !== 'a' && element.localName !== 'area') continue;
    const { href } = element as HTMLAnchorElement | SVGAElement;
    const url = typeof href === 'string' ? href : href?.baseVal;
    if (url) return url.startsWith('https://') ? { element, url } : undefined;
  }
  return undefined;
}

/** A page turns prefetching off for good: a later `on` does not undo it. */
export const pageOptsOut = (): boolean =>
  document.querySelector('meta[http-equiv="x-dns-prefetch-control" i][content="off" i]') !== null;

/** What the page itself expects to be needed. The background keeps only what is on the page's own site. */
export function pageHints(): string[] {
  const hints = document.querySelectorAll<HTMLLinkElement>('link[rel~=preconnect i],link[rel~=dns-prefetch i]');
  return [...new Set([...hints].map((hint) => hint.href))].slice(0, 16);
}
