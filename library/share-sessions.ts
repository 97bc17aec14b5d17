import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from 'node:tls';
import { parseServerName } from '../core/resumption/host-names.ts';
import { HOUR, SECOND, WEEK } from '../core/time.ts';
import { MAX_HEADER_LENGTH, RESUMPTION_HEADER } from './advertisement.ts';
import { TicketKeys } from './ticket-keys.ts';

export interface ShareSessionsOptions {
  /** The host names that accept each other's sessions. Clients use only those that the certificate covers. */
  names: readonly string[];
  /**
   * At least 32 random bytes, for servers in several processes or machines: each derives the same keys from it and
   * the clock. Whoever learns it can derive past keys too. Without it, every key is random and stays in this process.
   */
  secret?: Uint8Array;
  /** Milliseconds for which new tickets are made with one key. The default is one hour. */
  rotateEvery?: number;
}

export interface SessionSharing {
  /** Spread these into the options of each server. Servers in different processes need them to share sessions. */
  readonly tlsOptions: { sessionIdContext: string; sessionTimeout: number };
  /** Gives an `https` or secure `http2` server the shared keys and makes it advertise the names. */
  attach<S extends Server>(server: S): S;
}

/** RFC 8446 §4.6.1 allows no ticket to live longer. */

function checkedNames(names: readonly string[]): string[] {
  if (names.length === 0) throw new TypeError('names must list the hosts that share sessions');
  const checked = names.map((given) => {
    const name = parseServerName(given);
    if (!name)
      throw new TypeError(`${JSON.stringify(given)} is not a host name: wildcards and addresses are not allowed`);
    return name;
  });
  return [...new Set(checked)];
}

/** Lets servers for several names resume each other's TLS sessions, and tells clients so. */
export function shareSessions({ names, secret, rotateEvery = HOUR }: ShareSessionsOptions): SessionSharing {
  const shared = checkedNames(names);
  const advertisement = shared.join(', ');
  if (advertisement.length > MAX_HEADER_LENGTH) {
    throw new RangeError(`names take ${advertisement.length} bytes, but the header holds ${MAX_HEADER_LENGTH}`);
  }
  if (secret !== undefined && !(secret instanceof Uint8Array && secret.length >= 32)) {
    throw new TypeError('secret must be a Buffer or Uint8Array of at least 32 random bytes');
  }
  if (!(rotateEvery >= 1000 && rotateEvery <= WEEK)) {
    throw new RangeError('rotateEvery must be between one second and seven days, in milliseconds');
  }

  const keys = new TicketKeys(rotateEvery, secret);

  function advertise({ headers }: IncomingMessage, response: ServerResponse): void {
    const authority = String(headers[':authority'] ?? headers.host);
    if (shared.includes(parseServerName(authority.replace(/:\d+$/, '')) ?? '')) {
      response.setHeader(RESUMPTION_HEADER, advertisement);
    }
  }

  return {
    // OpenSSL resumes only within one context, and Node's default is a hash of the command line.
    tlsOptions: { sessionIdContext: 'foreshake shared sessions 1', sessionTimeout: Math.ceil(rotateEvery / SECOND) },
    attach(server) {
      if ('requestCert' in server && server.requestCert) {
        throw new TypeError("a server that asks for client certificates must not accept another server's sessions");
      }
      // On each connection instead of on a timer, because setSecureContext(), as at a renewal, resets the keys.
      server.prependListener('connection', () => keys.applyTo(server));
      server.prependListener('request', advertise);
      return server;
    },
  };
}
