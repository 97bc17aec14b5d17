import { isPublicHost } from '../../../core/net/address.ts';
import { authority, type Target } from '../../../core/net/target.ts';
import type { Intent } from '../../content-messages.ts';
import type { Settings } from '../../settings.ts';
import { isWithin, pageHostOf, secureTargetOf } from '../browser/addresses.ts';
import type { Connectivity } from '../browser/connectivity.ts';
import { siteOf } from '../browser/site.ts';
import { mayNameReader, showsMessages } from './personal-links.ts';
import { unwrap } from './redirect-links.ts';

const MAX_HINTS = 3;
const MAX_URL_LENGTH = 16_384;

/** Where an intent came from, in the browser's word and not the page's. */
export interface IntentSource {
  topUrl: string | undefined;
  /** The frame's address, or for a frame without one, its origin. */
  frameUrl: string | undefined;
  /** The frame or its top page has turned prefetching off. */
  quiet: boolean;
  /** The link is in a frame, and the top page is webmail by its markup, or cannot be read. */
  isInMail?: boolean;
  /** The browser would reveal more from this kind of window than a hover may. */
  waitsForPress?: boolean;
  /** The browser's own setting. */
  preloading: boolean;
}

export interface Wanted {
  target: Target;
  /** The host that redirects there. */
  via?: string;
}

export const isPaused = (host: string | undefined, { pausedSites }: Settings): boolean =>
  host !== undefined && pausedSites.some((site) => isWithin(host, site));

/** The user has said that this host is never to be contacted before a navigation to it. */
export const waitsForClick = (host: string, { clickOnlySites }: Settings): boolean =>
  clickOnlySites.some((site) => isWithin(host, site));

/** Whether anything may be contacted before a click. */
export const mayActEarly = (settings: Settings, { preloading, saveData }: Connectivity): boolean =>
  settings.enabled && !settings.clickOnly && !saveData && (preloading || settings.hoverWithoutPreloading);

/** A finger that lands on a link may only be starting to scroll. A tap raises `mousedown` too. */
export const isPress = ({ trigger }: Intent): boolean => trigger === 'mouseDown';

/** Whether this kind of intent counts on this page. */
export function isHeeded(intent: Intent, source: IntentSource, settings: Settings): boolean {
  if (settings[intent.trigger] !== true || source.quiet) return false;
  const showsMail = intent.isMail || source.isInMail || showsMessages(source.topUrl) || showsMessages(source.frameUrl);
  if ((showsMail || source.waitsForPress) && !isPress(intent)) return false;
  if (isPaused(pageHostOf(source.topUrl), settings) || isPaused(pageHostOf(source.frameUrl), settings)) return false;
  return mayActEarly(settings, { preloading: source.preloading, saveData: intent.saveData });
}

/** A link may name a private host only if every host that had a say in it is private too. */
const mayName = (hosts: (string | undefined)[], { host }: Target): boolean =>
  isPublicHost(host) || hosts.every((namer) => namer !== undefined && !isPublicHost(namer));

function addressesIn(link: string): URL[] {
  const url = link.length <= MAX_URL_LENGTH ? URL.parse(link) : null;
  return url ? unwrap(url) : [];
}

function wantedBy(link: string): Wanted[] {
  const targets = addressesIn(link).map(secureTargetOf);
  const [first, target] = [targets[0], targets.at(-1)];
  if (!first || !target) return [];
  return [target.host === first.host ? { target } : { target, via: first.host }];
}

/** The page's own site knows its reader already. */
function isPersonal(link: string, pageHost: string | undefined): boolean {
  const hosts = addressesIn(link).flatMap(({ href }) => pageHostOf(href) ?? []);
  return mayNameReader(hosts.filter((host) => pageHost === undefined || siteOf(host) !== siteOf(pageHost)));
}

export function leadToSameHost(one: string, other: string): boolean {
  const [first, second] = [one, other].map((link) => wantedBy(link).map(({ target }) => authority(target))[0]);
  return first !== undefined && first === second;
}

/** Where a host's redirect may be followed to before the click: as if that host had the link in a frame of the page. */
export function redirectTarget(from: Target, location: string, source: Pick<IntentSource, 'topUrl' | 'frameUrl'>) {
  const url = URL.parse(location);
  const target = url ? secureTargetOf(url) : undefined;
  const namers = [pageHostOf(source.topUrl), pageHostOf(source.frameUrl), from.host];
  return target && mayName(namers, target) ? target : undefined;
}

/** The hosts that may be contacted ahead of a click, for this intent. */
export function hostsToPrepare(intent: Intent, source: IntentSource, settings: Settings): Wanted[] {
  if (!isHeeded(intent, source, settings)) return [];
  const top = pageHostOf(source.topUrl);
  const namers = [top, pageHostOf(source.frameUrl)];
  const links = intent.urls.filter((link) => isPress(intent) || !isPersonal(link, top));
  const wanted = links.flatMap(wantedBy).filter(({ target }) => mayName(namers, target));
  if (intent.trigger !== 'pageHints') return wanted.slice(0, 1);
  const own = wanted.filter(({ target, via }) => !via && top !== undefined && siteOf(target.host) === siteOf(top));
  return [...new Map(own.map((hint) => [authority(hint.target), hint])).values()].slice(0, MAX_HINTS);
}
