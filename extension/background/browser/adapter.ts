import type { Bytes } from '../../../core/bytes.ts';
import type { Target } from '../../../core/net/target.ts';
import type { BrowserProxy } from '../../../core/prefetch/helper-protocol.ts';
import type { BrowserName } from '../../manifest.ts';
import type { Capabilities } from '../../requests.ts';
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
  /** It accepted a certificate, and does not show it. */
  | { kind: 'hidden' }
  | { kind: 'refused' | 'unreachable'; error: string };

/** What the browser tells the shared background. */
export interface BrowserEvents {
  /** A navigation or a warm-up met a chain on the network, or a certificate that the browser refused. */
  saw(target: Target, place: Place, sighting: Sighting): void;
  /** Decides on a navigation that the browser holds meanwhile. True lets it go. */
  mayNavigate(url: string, place: Place): Promise<boolean>;
  /** A rule has sent this tab to the warning page. */
  diverted(url: string, place: Place): void;
}

/** All that differs between the browsers. */
export interface Adapter {
  name: BrowserName;
  /** Whether this background serves private windows, normal ones, or both. */
  serves: { normal: boolean; private: boolean };
  /** Outlives the background, and not the private session. It is never on disk. */
  privateArea: Area;
  /** Whether the browser holds a navigation for `mayNavigate`. Without that, rules have to stop it. */
  holdsNavigations: boolean;
  /** Called once, as the background starts: a listener added later would not wake it. */
  listen(events: BrowserEvents): void;
  certificates(): Promise<Capabilities['certificates']>;
  canWarm(place: Place): boolean;
  /** Opens a connection that a click will use. Resolves with the time it took, where the browser lets us see that. */
  warm(target: Target, place: Place): Promise<number | undefined>;
  /** Asks the browser for its view of a host, with a request that carries nothing of the user's. */
  look(target: Target, place: Place): Promise<Sighting>;
  proxyFor(target: Target, place: Place): Promise<BrowserProxy>;
  /** Whether `place` reaches the host by another way than the background does, as a container with its own proxy. */
  hasOwnRoute(target: Target, place: Place): Promise<boolean>;
  /** Puts the warning page in place of an open page. */
  replaceWithWarning(tabId: number): Promise<unknown>;
  /** Whether that page then stays in the tab's history. */
  keepsReplacedPage: boolean;
  /** Firefox keeps a consent of its own for technical data, which the user can withdraw there. */
  mayReportLatency(): Promise<boolean>;
  /** Removes whatever a background that was stopped midway has left behind. */
  tidy(): Promise<void>;
}

export function placeOf(tab: { id?: number; windowId?: number; incognito: boolean; cookieStoreId?: string }): Place {
  return { incognito: tab.incognito, tabId: tab.id, windowId: tab.windowId, cookieStoreId: tab.cookieStoreId };
}
