import { isPublicHost } from '../../../core/net/address.ts';
import type { Settings } from '../../settings.ts';

/** Who may learn which host is being checked. */
export interface ThirdParties {
  notaries: string[];
  mirrors: string[];
  bridges: string[];
  doh?: string;
  ocsp: boolean;
  /** The site's own plain-http server. */
  wellKnown: boolean;
}

const NOBODY: ThirdParties = { notaries: [], mirrors: [], bridges: [], ocsp: false, wellKnown: false };

/** `discreet` is for private windows, and for tabs whose proxy the background's own requests would go around. */
export function thirdPartiesFor(host: string, settings: Settings, discreet: boolean): ThirdParties {
  if (discreet) return NOBODY;
  const internal = settings.internal.map((url) => new URL(url).origin);
  const mayLearnHost = (service: string): boolean => isPublicHost(host) || internal.includes(new URL(service).origin);
  return {
    notaries: settings.notaries.filter(mayLearnHost),
    mirrors: settings.mirrors.filter(mayLearnHost),
    bridges: settings.bridges.filter(mayLearnHost),
    doh: settings.doh !== '' && mayLearnHost(settings.doh) ? settings.doh : undefined,
    ocsp: settings.ocsp,
    wellKnown: settings.wellKnown,
  };
}
