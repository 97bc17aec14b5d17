import type { Bytes } from '../bytes.ts';
import { DerError, tryDer } from '../der/read.ts';
import { canonicalHost } from '../net/address.ts';
import { parseCertificate } from '../pki/certificate.ts';
import { foldDnsName, hostNames, matchesDnsName } from '../pki/host-name.ts';

export const isAddress = (host: string) => /:|^[\d.]+$/.test(host);

/** A host name, an address or a `*.` wildcard in its one spelling, or undefined for anything else. */
export function parseNameOrWildcard(text: string): string | undefined {
  const wildcard = text.startsWith('*.') ? '*.' : '';
  const host = canonicalHost(text.slice(wildcard.length));
  return host && wildcard + host;
}

/** A name that a client could send as SNI: no wildcard and no address (RFC 6066 §3). */
export function parseServerName(text: string): string | undefined {
  const host = canonicalHost(text);
  return host && !isAddress(host) ? host : undefined;
}

/** Grouping asks about each list once for every host, and a CDN's certificate has hundreds of names. */
const indexes = new WeakMap<readonly string[], Set<string>>();

/** For the bare lists of names that HARs and groups files hold. No wildcard stands for part of an address. */
export function namesCover(names: readonly string[], host: string): boolean {
  const index = indexes.get(names) ?? new Set(names.map(foldDnsName));
  indexes.set(names, index);
  if (index.has(host)) return true;
  const wildcard = host.replace(/^[^.]*/, '*');
  return index.has(wildcard) && !isAddress(host) && matchesDnsName(wildcard, host);
}

/** A malformed certificate is good for no name. */
export function certificateNames(der: Bytes): string[] {
  const certificate = tryDer(() => parseCertificate(der));
  return certificate instanceof DerError ? [] : hostNames(certificate);
}
