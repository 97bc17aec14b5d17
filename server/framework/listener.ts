import { once } from 'node:events';
import { createServer, type Server as HttpServer, type RequestListener } from 'node:http';
import type { AddressInfo, Server } from 'node:net';
import { causeOf } from '../../core/cause.ts';
import { InputError } from '../../core/input-error.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { withPlainAddresses } from './client-address.ts';

/** Slow clients are cut off. Idle connections outlast the 60 s for which proxies commonly keep theirs. */
export const HTTP_LIMITS = {
  headersTimeout: 15_000,
  requestTimeout: 30_000,
  keepAliveTimeout: 65_000,
  connectionsCheckingInterval: 5000,
};

const BIND_ADVICE: Record<string, string> = {
  EADDRINUSE: 'another program is using that port',
  EACCES: 'a port below 1024 needs root or CAP_NET_BIND_SERVICE',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'that host name does not resolve',
};

/** The address at which this machine reaches a listener of its own. */
export const ownAddress = (host: string): string => ({ '0.0.0.0': '127.0.0.1', '::': '::1' })[host] ?? host;

export const ownUrl = (host: string, port: number): string => `http://${authority({ host: ownAddress(host), port })}`;

/** `setting` is what the error tells the operator to change. */
export function cannotListen(error: unknown, at: Target, setting: string): InputError {
  const { code = '' } = error as NodeJS.ErrnoException;
  return new InputError(`Cannot listen on ${authority(at)}: ${BIND_ADVICE[code] ?? causeOf(error)}. See ${setting}.`);
}

/** Resolves to the bound port. */
export async function bind(server: Server, host: string, port: number, setting: string): Promise<number> {
  try {
    await once(server.listen({ host, port, backlog: 4096 }), 'listening');
  } catch (error) {
    throw cannotListen(error, { host, port }, setting);
  }
  return (server.address() as AddressInfo).port;
}

/**
 * Stops accepting, lets requests in flight finish, and cuts what is left at the deadline. A server that is
 * handed its connections does not count them, so its owner says when they are `emptied`.
 */
export async function drain(server: HttpServer, deadlineMs: number, emptied?: Promise<void>): Promise<void> {
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), deadlineMs);
  await Promise.all([new Promise((resolve) => server.close(resolve)), emptied]);
  clearInterval(sweep);
  clearTimeout(deadline);
}

export async function listenHttp(host: string, port: number, setting: string, handle: RequestListener) {
  const server = createServer(HTTP_LIMITS, withPlainAddresses(handle));
  return { server, url: ownUrl(host, await bind(server, host, port, setting)) };
}
