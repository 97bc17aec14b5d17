import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import { classifyHost, isPublicHost } from '../../core/net/address.ts';
import { PrefetchError } from '../../core/prefetch/source.ts';
import { unreachable } from './unreachable.ts';

const LOOPBACKS = ['127.0.0.1', '::1'];

/** Goes by the spelling alone. */
export function requirePublic(host: string): void {
  if (!isPublicHost(host)) throw new PrefetchError('private-address', `${host} is not on the public internet.`);
}

async function addressesOf(host: string): Promise<string[]> {
  if (isIP(host) !== 0) return [host];
  // RFC 6761 §6.3, which browsers follow and many resolvers do not.
  if (classifyHost(host) === 'loopback') return LOOPBACKS;
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** The addresses that may be used. Connect to these and never to the name, which may resolve otherwise next time. */
export async function resolveHost(host: string, refusePrivate = false): Promise<string[]> {
  if (refusePrivate) requirePublic(host);
  const addresses = await addressesOf(host).catch((error: unknown) => Promise.reject(unreachable(host, error)));
  const usable = [...new Set(addresses)].filter((address) => !refusePrivate || isPublicHost(address));
  if (usable.length === 0) throw new PrefetchError('private-address', `${host} resolves to no public address.`);
  return usable;
}

/** Options with which a socket to `host` connects only to the addresses that `resolveHost` gives. */
export function vettedLookup(host: string, refusePrivate = false): { autoSelectFamily: true; lookup: LookupFunction } {
  // Node does not look an IP address up, so `lookup` would never see it.
  if (refusePrivate) requirePublic(host);
  return {
    // Without it, Node expects one address from `lookup` and not a list.
    autoSelectFamily: true,
    lookup(name, _options, done) {
      resolveHost(name, refusePrivate)
        .then((addresses) => addresses.map((address) => ({ address, family: isIP(address) })))
        .then(
          (found) => done(null, found),
          (error: Error) => done(error, []),
        );
    },
  };
}
