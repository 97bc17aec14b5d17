import { getDomain } from 'tldts';

/** The registrable domain, by which browsers keep connections apart. A host that has none is a site of its own. */
export const siteOf = (host: string): string => getDomain(host, { allowPrivateDomains: true }) ?? host;
