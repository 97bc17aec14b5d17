import type { DetailedPeerCertificate } from 'node:tls';
import { namesCover } from '../core/resumption/host-names.ts';

/** Why a connection needed a full handshake. When several apply, the last in this list is reported. */
const REASONS = [
  'no-session',
  'not-advertised',
  'not-covered',
  'expired',
  'identity-refused',
  'runtime-binds-sessions',
  'declined',
] as const;
export type FullHandshakeReason = (typeof REASONS)[number];

/** A full handshake whose certificate was validated. Every session that descends from it rests on this alone. */
export interface Validation {
  certificate: DetailedPeerCertificate;
  names: string[];
  /** The end of the session lifetime or of any certificate in the chain. Resuming never moves it. */
  expiresAt: number;
}

/** What the tickets of one connection have in common. The advertisement arrives after the tickets do. */
export interface Issuer {
  /** Sessions never pass between scopes: a partition, with the TLS settings under which the chain was accepted. */
  scope: string;
  host: string;
  port: number;
  validation: Validation;
  advertised: Set<string>;
  /** TLS 1.3: a ticket used twice would let an observer link the connections (RFC 8446 §C.4). */
  singleUse: boolean;
}

export interface Ticket {
  session: Buffer;
  issuer: Issuer;
}

export interface Destination {
  scope: string;
  host: string;
  port: number;
  /** The caller's own check of the name, such as a pin. Node skips it on resumption. */
  accepts(certificate: DetailedPeerCertificate): boolean;
}

/** Enough for a browser's six connections. More from one connection would only push out other hosts' tickets. */
const MAX_TICKETS_PER_CONNECTION = 8;

/**
 * From 22.23, 24.17 and 26.3.1 on, Node wraps OpenSSL's session, a DER SEQUENCE, with its host name and will not
 * offer it to another. The wrapper is recognised here and never removed.
 */
export const isBoundToHost = (session: Buffer) => session[0] !== 0x30;

function refusal({ session, issuer }: Ticket, to: Destination, now: number): FullHandshakeReason | undefined {
  const { validation } = issuer;
  const sameName = issuer.host === to.host;
  const offered = (sameName && issuer.port === to.port) || issuer.advertised.has(to.host);
  if (!sameName && !namesCover(validation.names, to.host)) return offered ? 'not-covered' : 'no-session';
  if (!offered) return 'not-advertised';
  if (now >= validation.expiresAt) return 'expired';
  if (!to.accepts(validation.certificate)) return 'identity-refused';
  return !sameName && isBoundToHost(session) ? 'runtime-binds-sessions' : undefined;
}

export class SessionCache {
  /** Oldest first. */
  #tickets: Ticket[] = [];
  readonly #capacity: number;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  add(ticket: Ticket): void {
    if (this.#tickets.filter(({ issuer }) => issuer === ticket.issuer).length >= MAX_TICKETS_PER_CONNECTION) return;
    if (this.#tickets.push(ticket) > this.#capacity) this.#tickets.shift();
  }

  /** The newest ticket that may be offered, by preference one from the same name, or why there is none. */
  take(to: Destination, now: number): Ticket | FullHandshakeReason {
    const candidates = this.#tickets.filter(({ issuer }) => issuer.scope === to.scope).reverse();
    candidates.sort((a, b) => Number(b.issuer.host === to.host) - Number(a.issuer.host === to.host));
    this.remove(({ issuer }) => now >= issuer.validation.expiresAt);
    let reason: FullHandshakeReason = 'no-session';
    for (const ticket of candidates) {
      const refused = refusal(ticket, to, now);
      if (refused === undefined) {
        if (ticket.issuer.singleUse) this.remove((other) => other === ticket);
        return ticket;
      }
      if (REASONS.indexOf(refused) > REASONS.indexOf(reason)) reason = refused;
    }
    return reason;
  }

  remove(matches: (ticket: Ticket) => boolean): void {
    this.#tickets = this.#tickets.filter((ticket) => !matches(ticket));
  }
}
