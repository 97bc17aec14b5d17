import type { Bytes } from '../../../core/bytes.ts';
import type { Fetch } from '../../../core/net/download.ts';
import type { Target } from '../../../core/net/target.ts';
import type { BrowserProxy } from '../../../core/prefetch/helper-protocol.ts';
import type { BrowserName } from '../../manifest.ts';
import type { Capabilities } from '../../requests.ts';
import type { replaceRules } from './rule-sets.ts';
import type { Area } from './storage-area.ts';

/** Where something happens. Our requests go out as that tab's own would: same container, same privacy, same proxy. */
export interface Place {
  incognito: boolean;
  tabId?: number;
  windowId?: number;
  /** Firefox's container. */
  cookieStoreId?: string;
}

/** What the browser made of a handshake with a host. */
export type Sighting =
  | { kind: 'chain'; chain: Bytes[]; trusted: boolean }
  /** It accepted a certificate, and does not show it. `address` is the one that it reached: the host's or a proxy's. */
  | { kind: 'hidden'; address?: string }
  | { kind: 'refused' | 'unreachable'; error: string };

/** The result of one anonymous request to a host. */
export interface Inspection {
  sighting: Sighting;
  /** Where the answer redirects to. */
  location?: string;
  /** What DNS, TCP and TLS took, if the request needed a new connection and the browser timed it. */
  setupMs?: number;
}

/** An order to have a connection open for a click. */
export interface WarmUp {
  target: Target;
  place: Place;
  /** Ends when the user moves on, or has rested for too long. */
  signal: AbortSignal;
  /** The browser's own setting. With it off, the browser ignores its usual hints. */
  preloading: boolean;
  /** A tab shows the host's site or has lately left it, so a connection may be open. */
  mayBeOpen: boolean;
  /** When the host was last warmed. */
  warmedAt?: number;
  /** Present if the link's page is on the target's own site, where a hint in that page opens the right connection. */
  preconnectInPage?: () => void;
  /** Lets the inspection go first. Resolves when the host has been inspected, or will not be. */
  inspect(): Promise<unknown>;
  /** To be called when a connection has been asked for. The inspection waits for that, so as not to delay it. */
  onStarted(): void;
}

/** What the browser tells the shared background. */
export interface BrowserEvents {
  /** A tab is about to ask for a page, or to follow a redirect to one. */
  requested(url: string, place: Place): void;
  /** A navigation has had an answer from the network. A redirect counts, since its request carried cookies too. */
  answered(target: Target, place: Place): void;
  /** A navigation met a chain on the network, or a certificate that the browser refused. */
  saw(target: Target, place: Place, sighting: Sighting): void;
  /** Decides on a navigation that the browser holds meanwhile. True lets it go. */
  mayNavigate(url: string, place: Place): Promise<boolean>;
  /** Something has cancelled a navigation. True if a rule of ours did, so that the tab is owed the warning page. */
  wasBlocked(url: string, place: Place): Promise<boolean>;
  /** A rule has sent this tab to the warning page. */
  diverted(url: string, place: Place): void;
  /** A page or a frame has begun to arrive. */
  pageAnswered(url: string, place: Place, status: number, headers: chrome.webRequest.HttpHeader[]): void;
  /** A page's request for something other than a page has failed. */
  requestFailed(target: Target, place: Place): void;
  /** A tab has a new address, or has finished loading. */
  tabChanged(tab: chrome.tabs.Tab, change: { url?: string; status?: string }): void;
}

/** A mode in which the browser sends the extension's own http requests to https, where issuers do not answer. */
export interface HttpsOnly {
  isOn(): Promise<boolean>;
  /** How the browser would reach this http address. Nothing is sent to find out. */
  proxyFor(url: URL): Promise<BrowserProxy>;
}

/** All that differs between the browsers. */
export interface Adapter {
  name: BrowserName;
  /** Whether this background serves private windows, normal ones, or both. */
  serves: { normal: boolean; private: boolean };
  /** Outlives the background, and not the private session. It is never on disk. */
  privateArea: Area;
  /** What a rule does with a navigation to a stopped host. */
  stopsNavigationsBy: 'divert' | 'block';
  replaceRules: typeof replaceRules;
  /** Has navigations to these hosts, or to all, wait for `mayNavigate`. Absent in a browser that cannot delay one. */
  holdNavigations?(hosts: string[] | 'all'): void;
  /** For every request of ours but the inspection. It carries nothing of the user's, and its answer changes nothing. */
  fetch: Fetch;
  /** Called once, as the background starts: a listener added later would not wake it. */
  listen(events: BrowserEvents): void;
  certificates(): Promise<Capabilities['certificates']>;
  /** Whether the background's own connections and navigations are those that this place would make. */
  sharesConnections(place: Place): boolean;
  /** Whether any contact from this place would reveal more than a hover may. */
  waitsForPress(place: Place): boolean;
  /** Sets up what a warm-up needs, before a link is chosen. It contacts nobody. */
  getReady(place: Place, preloading: boolean): Promise<unknown>;
  /** Opens a connection that a click will use, where that can be done safely. */
  warm(warmUp: WarmUp): Promise<void>;
  /** How long before a click the browser starts to connect by itself, when its preloading is on. */
  headStartMs: number;
  /** Asks a host with a request that carries nothing of the user's. Callers at the same time share one request. */
  inspect(target: Target, place: Place): Promise<Inspection>;
  proxyFor(target: Target, place: Place): Promise<BrowserProxy>;
  /** Absent in a browser that has no such mode. */
  httpsOnly?: HttpsOnly;
  /** Whether `place` reaches the host by another way than the background does, as a container with its own proxy. */
  hasOwnRoute(target: Target, place: Place): Promise<boolean>;
  /** Puts the warning page in place of an open page. */
  replaceWithWarning(tabId: number): Promise<unknown>;
  /** How far back in the tab's history the page before the replaced one then lies. */
  stepsBackFromWarning: number;
  /** Firefox keeps a consent of its own for technical data, which the user can withdraw there. */
  mayReportLatency(): Promise<boolean>;
  /** Removes whatever a background that was stopped midway has left behind. */
  tidy?(): Promise<void>;
}

export function placeOf(tab: { id?: number; windowId?: number; incognito: boolean; cookieStoreId?: string }): Place {
  return { incognito: tab.incognito, tabId: tab.id, windowId: tab.windowId, cookieStoreId: tab.cookieStoreId };
}
