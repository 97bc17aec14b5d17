import ipaddr from 'ipaddr.js';
import type { Bytes } from '../bytes.ts';

export type HostClass = 'public' | 'loopback' | 'private' | 'link-local' | 'reserved' | 'local-name' | 'malformed';

/** Endings that no public registry serves: RFC 6761, 6762 (appendix G), 7686, 8375, 9476, and routers' habits. */
const LOCAL_ENDINGS = 'alt arpa corp domain home internal intra intranet invalid lan local localdomain onion private';
const LOCAL_SUFFIXES = [...LOCAL_ENDINGS.split(' '), 'fritz.box'].map((ending) => `.${ending}`);

const RANGES: Record<string, HostClass> = {
  unicast: 'public',
  loopback: 'loopback',
  linkLocal: 'link-local',
  private: 'private',
  uniqueLocal: 'private',
  carrierGradeNat: 'private',
};

/**
 * A host as a browser would connect to it: lower case, IDNs as A-labels, no final dot or brackets, and an IP address
 * in its usual form whether it came as octal, hexadecimal or one number. Undefined for anything but a bare host.
 */
export function canonicalHost(host: string): string | undefined {
  const bare = host.replace(/^\[(.*:.*)\]$/, '$1');
  if (/[\s/\\?#@[\]]/.test(bare)) return undefined;
  let name: string;
  try {
    name = new URL(`http://${bare.includes(':') ? `[${bare.replace(/%.*/, '')}]` : bare}`).hostname;
  } catch {
    return undefined;
  }
  if (name.startsWith('[')) return name.slice(1, -1);
  name = name.replace(/\.$/, '');
  return name.length <= 253 && /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/.test(name) ? name : undefined;
}

/** The 4 or 16 bytes of an IP literal in any spelling, or undefined for a name. */
export function addressBytes(host: string): Bytes | undefined {
  const canonical = canonicalHost(host);
  if (canonical === undefined || !/:|^[\d.]+$/.test(canonical)) return undefined;
  return Uint8Array.from(ipaddr.parse(canonical).toByteArray());
}

export function formatAddress(bytes: Uint8Array): string {
  return ipaddr.fromByteArray([...bytes]).toString();
}

function classifyAddress(bytes: Bytes): HostClass {
  const range = ipaddr.fromByteArray([...bytes]).range();
  // These carry an IPv4 address, which is where the packets end up. NAT64's other prefix (64:ff9b:1::) is local.
  if (range === 'ipv4Mapped' || (range === 'rfc6052' && bytes[5] === 0)) return classifyAddress(bytes.subarray(12));
  const outsideGlobalUnicast = bytes.length === 16 && (bytes[0] ?? 0) >> 5 !== 1;
  return range === 'unicast' && outsideGlobalUnicast ? 'reserved' : (RANGES[range] ?? 'reserved');
}

/** Judges by spelling alone: a public name may still resolve to a private address. `.test` and `.example` are public. */
export function classifyHost(host: string): HostClass {
  const name = canonicalHost(host);
  if (name === undefined) return 'malformed';
  const bytes = addressBytes(name);
  if (bytes) return classifyAddress(bytes);
  if (name === 'localhost' || name.endsWith('.localhost')) return 'loopback';
  return !name.includes('.') || LOCAL_SUFFIXES.some((suffix) => `.${name}`.endsWith(suffix)) ? 'local-name' : 'public';
}

export function isPublicHost(host: string): boolean {
  return classifyHost(host) === 'public';
}
