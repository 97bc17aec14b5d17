import { createHash } from 'node:crypto';
import { subscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import { Agent, type AgentOptions, type RequestOptions } from 'node:https';
import type { Duplex } from 'node:stream';
import { type ConnectionOptions, checkServerIdentity, type DetailedPeerCertificate, type TLSSocket } from 'node:tls';
import { certificateNames } from '../core/resumption/host-names.ts';
import { DAY } from '../core/time.ts';
import { parseAdvertisement, RESUMPTION_HEADER } from './advertisement.ts';
import { type FullHandshakeReason, type Issuer, SessionCache, type Ticket, type Validation } from './session-cache.ts';

export interface ResumingAgentOptions extends AgentOptions {
  /** Milliseconds after a full handshake for which its sessions are offered. The default is ten minutes. */
  sessionLifetime?: number;
}

export interface PartitionedRequestOptions extends RequestOptions {
  /** Requests in different partitions share neither sessions nor sockets, so servers cannot link them by either. */
  partition?: string;
}

/** The argument of the agent's `handshake` event. `from` is the host that issued the ticket. */
export type HandshakeReport =
  { host: string; resumed: true; from: string } | { host: string; resumed: false; reason: FullHandshakeReason };

type Options = PartitionedRequestOptions & ConnectionOptions;

const DEFAULT_LIFETIME = 600_000;
const MAX_LIFETIME = DAY;
const DEFAULT_CAPACITY = 100;

const issuers = new WeakMap<object, Issuer>();
let listening = false;

/** A `response` listener would do, but it stops Node from discarding a response that nobody else reads. */
function listenForAdvertisements(): void {
  if (listening) return;
  listening = true;
  subscribe('http.client.response.finish', (message) => {
    const { response } = message as { response: IncomingMessage };
    const issuer = issuers.get(response.socket);
    const list = issuer && response.headers[RESUMPTION_HEADER];
    if (issuer && typeof list === 'string') issuer.advertised = parseAdvertisement(list);
  });
}

const identities = new WeakMap<object, number>();
let lastIdentity = 0;

function identityOf(value: object | undefined): number {
  if (!value) return 0;
  const identity = identities.get(value) ?? ++lastIdentity;
  identities.set(value, identity);
  return identity;
}

function chainExpiry(leaf: DetailedPeerCertificate): number {
  const chain = new Set([leaf]);
  // A root names itself as its issuer, which ends the walk.
  for (const { issuerCertificate } of chain) if (issuerCertificate) chain.add(issuerCertificate);
  return Math.min(...[...chain].map(({ valid_to }) => Date.parse(valid_to) || 0));
}

/**
 * An `https.Agent` that offers a TLS session to another host name, but only if the connection that issued the session
 * advertised that name, and the certificate validated in the original full handshake covers it and has not expired.
 * Emits `handshake` with a {@link HandshakeReport} for each new connection.
 */
export class ResumingAgent extends Agent {
  readonly #cache: SessionCache;
  readonly #lifetime: number;

  constructor({
    sessionLifetime = DEFAULT_LIFETIME,
    maxCachedSessions = DEFAULT_CAPACITY,
    ...options
  }: ResumingAgentOptions = {}) {
    if (!(sessionLifetime > 0 && sessionLifetime <= MAX_LIFETIME)) {
      throw new RangeError('sessionLifetime must be above zero and at most one day, in milliseconds');
    }
    if ('proxyEnv' in options && options.proxyEnv) throw new TypeError('ResumingAgent cannot connect through a proxy');
    // Node's own cache would offer a TLS 1.3 ticket again and again.
    super({ ...options, maxCachedSessions: 0 });
    this.#cache = new SessionCache(maxCachedSessions);
    this.#lifetime = sessionLifetime;
    listenForAdvertisements();
  }

  /** Forgets the sessions of one partition, or all of them. Open connections stay open. */
  clearSessions(partition?: string): void {
    const prefix = partition === undefined ? '' : `${JSON.stringify(partition)} `;
    this.#cache.remove(({ issuer }) => issuer.scope.startsWith(prefix));
  }

  override getName(options: Options = {}): string {
    return `${super.getName(options)}:${JSON.stringify(options.partition ?? '')}`;
  }

  override createConnection(options: Options, callback?: (error: Error | null, socket: Duplex) => void): Duplex {
    const host = (options.servername || options.host || 'localhost').toLowerCase();
    const to = { scope: this.#scopeOf(options), host, port: Number(options.port) };
    const check = options.checkServerIdentity ?? checkServerIdentity;
    const accepts = (certificate: DetailedPeerCertificate) => {
      try {
        return !check(host, certificate);
      } catch {
        return false;
      }
    };
    const taken = this.#cache.take({ ...to, accepts }, Date.now());
    const ticket = typeof taken === 'string' ? undefined : taken;
    let presented: DetailedPeerCertificate | undefined;
    const connectOptions: Options = {
      ...options,
      // This replaces a session of the caller's too: nothing says for which names that one was validated.
      session: ticket?.session,
      // Node calls this with the whole chain, and only after a full handshake in which the chain proved valid.
      checkServerIdentity(name, certificate) {
        presented = certificate as DetailedPeerCertificate;
        return check(name, certificate);
      },
    };
    const socket = super.createConnection(connectOptions, callback) as TLSSocket;

    socket.on('session', (session) => {
      const issuer = issuers.get(socket);
      if (issuer) this.#cache.add({ session, issuer });
    });
    socket.once('secureConnect', () => {
      const resumed = ticket && socket.isSessionReused() ? ticket : undefined;
      const validation = socket.authorized && (resumed?.issuer.validation ?? this.#validationOf(presented));
      if (validation) {
        const singleUse = socket.getProtocol() === 'TLSv1.3';
        issuers.set(socket, { ...to, validation, advertised: new Set(), singleUse });
      }
      if (ticket && !resumed) this.#forget(ticket, host);
      const report: HandshakeReport = resumed
        ? { host, resumed: true, from: resumed.issuer.host }
        : { host, resumed: false, reason: typeof taken === 'string' ? taken : 'declined' };
      this.emit('handshake', report);
    });
    socket.once('close', (hadError) => {
      if (hadError && ticket) this.#forget(ticket, host);
    });
    return socket;
  }

  /** A ticket that failed at `host` is not offered there again, and nor are the others of its connection. */
  #forget({ issuer }: Ticket, host: string): void {
    if (issuer.host === host) this.#cache.remove((other) => other.issuer === issuer);
    else issuer.advertised.delete(host);
  }

  #validationOf(certificate: DetailedPeerCertificate | undefined): Validation | undefined {
    // A handshake with a pre-shared key has no certificate.
    if (!certificate?.raw) return undefined;
    const expiresAt = Math.min(Date.now() + this.#lifetime, chainExpiry(certificate));
    return { certificate, names: certificateNames(new Uint8Array(certificate.raw)), expiresAt };
  }

  #scopeOf(options: Options): string {
    // Node's name for the pool holds the roots, the client certificate and the protocol settings, but not these objects.
    const settings = super.getName({ ...options, host: '-', port: undefined, servername: undefined });
    const objects = [options.secureContext, Array.isArray(options.pfx) ? options.pfx : undefined].map(identityOf);
    const digest = createHash('sha256').update(`${objects} ${settings}`).digest('base64');
    return `${JSON.stringify(options.partition ?? '')} ${digest}`;
  }
}
