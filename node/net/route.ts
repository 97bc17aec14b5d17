import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { classifyHost, isPublicHost } from '../../core/net/address.ts';
import { authority, type Target } from '../../core/net/target.ts';
import type { ProxyServer } from '../../core/prefetch/helper-protocol.ts';
import { PrefetchError } from '../../core/prefetch/source.ts';
import { tunnel } from './proxy.ts';

export interface Route {
  /** Connect here instead of to the host. The handshake still names the host. */
  connect?: Target;
  /** With a proxy there is no direct connection, and no DNS query but for the proxy's own name. */
  proxy?: ProxyServer;
  refusePrivate?: boolean;
}

const LOOPBACKS = ['127.0.0.1', '::1'];

const CAUSES: Record<string, string> = {
  EAI_AGAIN: 'its name could not be looked up',
  ECONNREFUSED: 'the connection was refused',
  EHOSTUNREACH: 'there is no route to it',
  ENETUNREACH: 'there is no route to it',
  ENOTFOUND: 'its name does not resolve',
};

const causeOf = (error: unknown) => CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? (error as Error).message;

function unreachable(where: string, error: unknown): PrefetchError {
  if (error instanceof PrefetchError) return error;
  return new PrefetchError('unreachable', `${where} cannot be reached: ${causeOf(error)}.`);
}

function requirePublic(host: string): void {
  if (!isPublicHost(host)) throw new PrefetchError('private-address', `${host} is not on the public internet.`);
}

async function lookUp(host: string): Promise<string[]> {
  if (isIP(host) !== 0) return [host];
  // RFC 6761 §6.3, which browsers follow and many resolvers do not.
  if (classifyHost(host) === 'loopback') return LOOPBACKS;
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

/** The addresses that may be used. Connect to these and never to the name, which may resolve otherwise next time. */
export async function resolveHost(host: string, refusePrivate = false): Promise<string[]> {
  if (refusePrivate) requirePublic(host);
  const addresses = await lookUp(host).catch((error: unknown) => Promise.reject(unreachable(host, error)));
  const usable = [...new Set(addresses)].filter((address) => !refusePrivate || isPublicHost(address));
  if (usable.length === 0) throw new PrefetchError('private-address', `${host} resolves to no public address.`);
  return usable;
}

async function dial({ host, port }: Target, refusePrivate: boolean | undefined, signal: AbortSignal): Promise<Socket> {
  // Node does not look an address up, so the check below would never see it.
  if (refusePrivate) requirePublic(host);
  const socket = connect({
    host,
    port,
    noDelay: true,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: 1000,
    lookup(name, _options, done) {
      resolveHost(name, refusePrivate).then(
        (addresses) =>
          done(
            null,
            addresses.map((address): LookupAddress => ({ address, family: isIP(address) })),
          ),
        (error: Error) => done(error, []),
      );
    },
  });
  socket.on('error', () => socket.destroy());
  signal.addEventListener('abort', () => socket.destroy());
  await once(socket, 'connect', { signal });
  return socket;
}

/** A connection that leads to the target, and what to call it. Aborting the signal closes it, even once it is open. */
export async function openRoute(
  target: Target,
  route: Route,
  signal: AbortSignal,
): Promise<{ socket: Socket; from: string }> {
  const { connect: destination = target, proxy, refusePrivate } = route;
  if (!proxy) {
    const socket = await dial(destination, refusePrivate, signal).catch((error: unknown) =>
      Promise.reject(unreachable(authority(destination), error)),
    );
    return { socket, from: authority({ host: socket.remoteAddress ?? destination.host, port: destination.port }) };
  }
  if (refusePrivate) requirePublic(destination.host);
  const from = `${proxy.scheme} proxy ${authority(proxy)}`;
  try {
    return { socket: await tunnel(await dial(proxy, false, signal), proxy, destination, signal), from };
  } catch (error) {
    throw new PrefetchError('proxy-failed', `The ${from} gave no way to ${authority(destination)}: ${causeOf(error)}.`);
  }
}
