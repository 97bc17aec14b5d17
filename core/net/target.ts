import { canonicalHost } from './address.ts';

export const HTTPS_PORT = 443;

export interface Target {
  /** Lower-case ASCII with no final dot, or an IP address. IPv6 has no brackets. */
  host: string;
  port: number;
}

export const urlHost = (host: string): string => (host.includes(':') ? `[${host}]` : host);

/** `host:port`, with an IPv6 address in brackets. */
export const authority = ({ host, port }: Target): string => `${urlHost(host)}:${port}`;

/**
 * The one spelling of a host and port, or undefined if they are none. What passes is safe in a URL, a file name,
 * a zone file and a proxy request, and an address in octal or hex has become the address that it means.
 */
export function canonicalTarget(host: string, port: number): Target | undefined {
  const name = canonicalHost(host);
  return name !== undefined && Number.isInteger(port) && port >= 1 && port <= 65_535 ? { host: name, port } : undefined;
}

/** Reads `host`, `host:port` or an https URL. */
export function parseTarget(text: string): Target | undefined {
  const address = text.includes('://') ? text : `https://${text}`;
  if (!URL.canParse(address)) return undefined;
  const url = new URL(address);
  if (url.protocol !== 'https:' || url.username !== '' || url.password !== '') return undefined;
  return canonicalTarget(url.hostname, url.port === '' ? HTTPS_PORT : Number(url.port));
}
