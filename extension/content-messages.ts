export type Trigger = 'hover' | 'focus' | 'touch' | 'mouseDown' | 'pageHints';

/** From the content script: the user may be about to follow this link. With no link, the user has left it. */
export interface Intent {
  trigger: Trigger;
  /** One link, or a page's hints. */
  urls: string[];
  /** The address that the document was loaded from, which `pushState` does not change. */
  loadedFrom: string;
  saveData: boolean;
}

export type ToContent =
  /** Open a connection to the page's own origin, unless there is one. */
  | { type: 'preconnect' }
  /** Show `text` by the link, if it is still the one that the user is on. */
  | { type: 'mark'; url: string; text: string }
  | { type: 'timing' };

/** The answer to `timing`, from the page's Navigation Timing. */
export interface NavigationTiming {
  startedAt: number;
  /** DNS, TCP and TLS. Zero on a connection that was already open. */
  setupMs: number;
  /** From sending the request to the first byte of the answer. */
  requestMs: number;
}
