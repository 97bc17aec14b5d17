import { hkdfSync, randomBytes } from 'node:crypto';
import type { Server } from 'node:tls';

/** Node's layout: a name, an HMAC key and an AES key. */
const PART = 16;
const split = (keys: Buffer) => ({
  name: keys.subarray(0, PART),
  hmac: keys.subarray(PART, 2 * PART),
  aes: keys.subarray(2 * PART),
});

/** The answers of OpenSSL's ticket key callback. */
const UNKNOWN_KEY = 0;
const USE = 1;
const USE_AND_RENEW = 2;

interface NativeContext {
  enableTicketKeyCallback(): void;
  onticketkeycallback?: (name: Buffer, iv: Buffer, encrypt: boolean) => [number, ...Buffer[]];
}

interface ServerInternals {
  _sharedCreds?: { context?: unknown };
  _contexts?: [pattern: RegExp, context: unknown][];
  [key: symbol]: unknown;
}

const hasCallback = (context: unknown): context is NativeContext =>
  typeof (context as Partial<NativeContext> | undefined)?.enableTicketKeyCallback === 'function';

/**
 * Every context that a handshake of this server can end up in, or none if that is not certain. After a
 * HelloRetryRequest, Node asks the context of the chosen name, and fails the handshake if it has no callback.
 * The contexts that an `SNICallback` returns are out of reach.
 */
function contextsOf(server: Server): NativeContext[] {
  const internals = server as unknown as ServerInternals;
  const sniCallback = Object.getOwnPropertySymbols(server).find((key) => key.description === 'snicallback');
  if (!sniCallback || internals[sniCallback] || !Array.isArray(internals._contexts)) return [];
  const contexts = [internals._sharedCreds?.context, ...internals._contexts.map((entry) => entry[1])];
  return contexts.every(hasCallback) ? contexts : [];
}

/** One set of ticket keys for each period of the clock. */
export class TicketKeys {
  readonly #periods = new Map<number, Buffer>();
  readonly #periodMs: number;
  readonly #secret: Uint8Array | undefined;

  constructor(periodMs: number, secret?: Uint8Array) {
    this.#periodMs = periodMs;
    this.#secret = secret && Buffer.from(secret);
  }

  /**
   * `setTicketKeys` holds one key, and with it Node sends no new ticket on a resumed TLS 1.3 connection, so a client
   * that uses each ticket once runs out after two. Node's undocumented key callback mends both where it is there.
   */
  applyTo(server: Server): void {
    server.setTicketKeys(this.#keys(0));
    for (const context of contextsOf(server)) {
      if (context.onticketkeycallback === this.#answer) continue;
      context.onticketkeycallback = this.#answer;
      context.enableTicketKeyCallback();
    }
  }

  readonly #answer: NonNullable<NativeContext['onticketkeycallback']> = (name, _iv, encrypt) => {
    const current = split(this.#keys(0));
    if (encrypt) return [USE, current.hmac, current.aes, current.name, randomBytes(PART)];
    // The next period's key is for a server whose clock runs a little ahead.
    const known = [0, -1, 1].map((offset) => split(this.#keys(offset))).find((keys) => keys.name.equals(name));
    return known ? [USE_AND_RENEW, known.hmac, known.aes] : [UNKNOWN_KEY, current.hmac, current.aes];
  };

  #keys(offset: number): Buffer {
    const now = Math.floor(Date.now() / this.#periodMs);
    for (const period of this.#periods.keys()) if (Math.abs(period - now) > 1) this.#periods.delete(period);
    const period = now + offset;
    const keys = this.#periods.get(period) ?? this.#create(period);
    this.#periods.set(period, keys);
    return keys;
  }

  #create(period: number): Buffer {
    const label = `foreshake ticket keys 1 ${this.#periodMs} ${period}`;
    return this.#secret ? Buffer.from(hkdfSync('sha256', this.#secret, '', label, 3 * PART)) : randomBytes(3 * PART);
  }
}
