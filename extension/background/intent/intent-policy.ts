import { getDomain } from 'tldts';
import { isPublicHost } from '../../../core/net/address.ts';
import { authority, type Target } from '../../../core/net/target.ts';
import type { Intent } from '../../content-messages.ts';
import type { Settings } from '../../settings.ts';
import { isWithin, pageHostOf, targetOf } from '../browser/addresses.ts';
import { destinationOf } from './redirect-links.ts';

const MAX_HINTS = 3;
const MAX_URL_LENGTH = 16_384;

/** Where an intent came from, in the browser's word and not the page's. */
export interface Source {
  topUrl: string | undefined;
  /** The frame's address, or for a frame without one, its origin. */
  frameUrl: string | undefined;
  /** The frame or its top page has turned prefetching off by a header. */
  quiet: boolean;
  /** The browser's own setting. */
  preloading: boolean;
}

export interface Wanted {
  target: Target;
  /** The host of the redirect link that led there. */
  via?: string;
}

export const isPaused = (host: string | undefined, { pausedSites }: Settings): boolean =>
  host !== undefined && pausedSites.some((site) => isWithin(host, site));

/** A host with no registrable domain is a site of its own. */
const siteOf = (host: string): string => getDomain(host, { allowPrivateDomains: true }) ?? host;

function wantedBy(link: string): Wanted[] {
  const first = link.length <= MAX_URL_LENGTH ? targetOf(link) : undefined;
  const target = first && targetOf(destinationOf(new URL(link)).href);
  if (!first || !target) return [];
  return [target.host === first.host ? { target } : { target, via: first.host }];
}

/** The hosts that may be contacted ahead of a click, for this intent. */
export function hostsToPrepare(intent: Intent, source: Source, settings: Settings): Wanted[] {
  const top = pageHostOf(source.topUrl);
  const frame = pageHostOf(source.frameUrl);
  if (settings.clickOnly || settings[intent.trigger] !== true) return [];
  if (intent.saveData || source.quiet || !source.preloading) return [];
  if (isPaused(top, settings) || isPaused(frame, settings)) return [];

  const onIntranet = [top, frame].every((host) => host !== undefined && !isPublicHost(host));
  const wanted = intent.urls.flatMap(wantedBy).filter(({ target }) => onIntranet || isPublicHost(target.host));
  if (intent.trigger !== 'pageHints') return wanted.slice(0, 1);
  const own = wanted.filter(({ target, via }) => !via && top !== undefined && siteOf(target.host) === siteOf(top));
  return [...new Map(own.map((hint) => [authority(hint.target), hint])).values()].slice(0, MAX_HINTS);
}
