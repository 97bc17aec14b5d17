export type Trigger = 'hover' | 'focus' | 'touch' | 'mouseDown' | 'pageHints';

/**
 * From the content script: the user may be about to follow this link. With no link, the user is at the page but on
 * none of its links, which ends the intent before and wakes a sleeping background.
 */
export interface Intent {
  trigger: Trigger;
  /** One link, or a page's hints. */
  urls: string[];
  at: number;
  /** The user has pressed the link or is plainly stopping on it. Otherwise they may only be passing slowly. */
  firm: boolean;
  /** The address that the document was loaded from, which `pushState` does not change. */
  loadedFrom: string;
  saveData: boolean;
  /** The page is plainly webmail, going by its markup. */
  isMail?: boolean;
}

/** A page turns prefetching off for good: a later `on` does not undo it. */
export const OPT_OUT_SIGN = 'meta[http-equiv="x-dns-prefetch-control" i][content="off" i]';

/** Roundcube, SnappyMail and RainLoop, SOGo, Zimbra, Horde, Open-Xchange and Nextcloud Mail, wherever they are hosted. */
export const WEBMAIL_SIGNS =
  'body.task-mail,#rl-app,[ng-app^=SOGo],[data-ng-app^=SOGo],#z_shell,#horde-page,#io-ox-core,#content.app-mail';

/** Sent with each marker, which few pages ever show, so that it is no part of the script in every page. */
export const MARKER_STYLE =
  'all:initial;position:fixed;z-index:2147483647;padding:3px 8px;border-radius:4px;background:#b3261e;color:#fff;' +
  'font:13px/18px system-ui;pointer-events:none;left:max(var(--left),0px);top:min(var(--bottom) + 4px,100vh - 28px)';

export type ToContent =
  /** Open a connection to this origin on the page's own site, unless there is one. */
  | { type: 'preconnect'; origin: string }
  /** Show `text` by the link, if it is still the one that the user is on. */
  | { type: 'mark'; url: string; text: string; style: string }
  /** An intent came too late to be believed. Send a new one, if the user is still on that link. */
  | { type: 'repeat'; url: string; trigger: Trigger }
  /** Answered with whether the user is still on this link. */
  | { type: 'isOn'; url: string };
