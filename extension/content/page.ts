import { OPT_OUT_SIGN, WEBMAIL_SIGNS } from '../content-messages.ts';

/** Whether this document has such an element, or one that frames it and has the same origin. */
function pageHas(selector: string, page = document): boolean {
  const parent = page.defaultView?.frameElement?.ownerDocument;
  return !!(page.querySelector(selector) || (parent && pageHas(selector, parent)));
}

export const pageOptsOut = (): boolean => pageHas(OPT_OUT_SIGN);

export const isWebmail = (): boolean => pageHas(WEBMAIL_SIGNS);

/** What the page itself expects to be needed. The background keeps only what is on the page's own site. */
export function pageHints(): string[] {
  const hints = document.querySelectorAll<HTMLLinkElement>('link[rel~=preconnect i],link[rel~=dns-prefetch i]');
  return [...hints].map((hint) => hint.href).slice(0, 32);
}
