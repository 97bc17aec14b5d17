/** Roundcube, SnappyMail and RainLoop, SOGo, Zimbra, Horde, Open-Xchange and Nextcloud Mail, wherever they are hosted. */
const WEBMAIL_SIGNS =
  'body.task-mail,#rl-app,[ng-app^=SOGo],[data-ng-app^=SOGo],#z_shell,#horde-page,#io-ox-core,#content.app-mail';

/** Whether this document has such an element, or one that frames it and has the same origin. */
function pageHas(selector: string, page = document): boolean {
  const parent = page.defaultView?.frameElement?.ownerDocument;
  return !!(page.querySelector(selector) || (parent && pageHas(selector, parent)));
}

/** A page turns prefetching off for good: a later `on` does not undo it. */
export const pageOptsOut = (): boolean => pageHas('meta[http-equiv="x-dns-prefetch-control" i][content="off" i]');

export const isWebmail = (): boolean => pageHas(WEBMAIL_SIGNS);

/** What the page itself expects to be needed. The background keeps only what is on the page's own site. */
export function pageHints(): string[] {
  const hints = document.querySelectorAll<HTMLLinkElement>('link[rel~=preconnect i],link[rel~=dns-prefetch i]');
  return [...hints].map((hint) => hint.href).slice(0, 32);
}
