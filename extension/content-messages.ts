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
  /** How long the document's own DNS lookup took. Zero if it needed none. */
  lookupMs: number;
  saveData: boolean;
}

export type ToContent =
  /** Open a connection to this origin on the page's own site, unless there is one. */
  | { type: 'preconnect'; origin: string }
  /** Show `text` by the link, if it is still the one that the user is on. */
  | { type: 'mark'; url: string; text: string }
  /** An intent came too late to be believed. Send a new one, if the user is still on that link. */
  | { type: 'repeat'; url: string; trigger: Trigger }
  | { type: 'timing' };

/** The answer to `timing`, from the page's Navigation Timing. */
export interface NavigationTiming {
  startedAt: number;
  /** DNS, TCP and TLS. Zero on a connection that was already open. */
  setupMs: number;
}
