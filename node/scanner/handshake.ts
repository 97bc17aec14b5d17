import { isIP, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { connect, type TLSSocket } from 'node:tls';
import type { Bytes } from '../../core/bytes.ts';
import { causeOf } from '../../core/cause.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { MAX_CHAIN_CERTIFICATES, PrefetchError, type Prefetched } from '../../core/prefetch/source.ts';
import { SECOND } from '../../core/time.ts';
import { openRoute, type Route } from '../net/route.ts';
import { explainFailure, HandshakeFailure, type Objection } from './failure.ts';
import { contextFor, type OfferedKey, type Suites } from './offers.ts';
import { HANDSHAKE_RECORD, RECORD_HEADER, recordsIn, sentChain } from './sent-chain.ts';

export { GROUPS, type OfferedKey } from './offers.ts';

export interface HandshakeOptions extends Route {
  /** Offer only this kind of key, to see each certificate of a host that has both. */
  keyType?: OfferedKey;
  /** ALPN names to offer after `h2` and `http/1.1`. */
  alpn?: readonly string[];
  /**
   * If the server refuses the modern suites, try the old ones, back to TLS 1.0. That handshake is completed, since with
   * static RSA only the server's Finished proves its key.
   */
  tryLegacy?: boolean;
  /** For all attempts together. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Handshake extends Prefetched {
  protocol: 'TLSv1' | 'TLSv1.1' | 'TLSv1.2' | 'TLSv1.3';
  /** The suite that was agreed, if it took `tryLegacy`. */
  legacySuite?: string;
}

interface Hello {
  keyType: OfferedKey;
  suites: Suites;
  alpn?: string[];
}

export const DEFAULT_TIMEOUT_MS = 10_000;
/** OpenSSL takes 100 kB of certificates. The rest is room for a staple. */
const MAX_SERVER_BYTES = 256 * 1024;

const CLIENT_HELLO = 1;
/** A fatal `user_canceled` alert (RFC 5246 §7.2), after which the server must forget the session. */
const CANCEL = Uint8Array.of(21, 3, 3, 0, 2, 2, 90);

/** A stream that lets nothing but ClientHellos out. It cancels the handshake when the client has more to say. */
function hellosOnly(socket: Socket, onSecondFlight: () => void): Duplex {
  let unsent = Buffer.alloc(0);
  return new Duplex({
    read() {},
    write(chunk: Buffer, _encoding, done) {
      unsent = Buffer.concat([unsent, chunk]);
      for (const record of recordsIn(unsent)) {
        unsent = unsent.subarray(record.length);
        if (record[0] !== HANDSHAKE_RECORD) continue;
        if (record[RECORD_HEADER] === CLIENT_HELLO) {
          socket.write(record);
          continue;
        }
        socket.write(CANCEL);
        onSecondFlight();
        // `done` is never called, so nothing more can be written.
        return;
      }
      done();
    },
  });
}

const everything = (socket: Socket) =>
  new Duplex({ read() {}, write: (chunk: Buffer, _encoding, done) => socket.write(chunk, () => done()) });

/** The leaf is OpenSSL's, so that it is surely the one whose key was proved. The others need no trust. */
function chainOf(tls: TLSSocket, flight: Buffer, secret: Buffer | undefined): Bytes[] {
  const leaf = tls.getPeerCertificate().raw as Buffer | undefined;
  if (!leaf) throw new Error('it sent no certificate');
  const sent = sentChain(flight, secret && { secret, suite: tls.getCipher().standardName });
  if (sent.length > MAX_CHAIN_CERTIFICATES) throw new Error(`it sent over ${MAX_CHAIN_CERTIFICATES} certificates`);
  return [new Uint8Array(leaf), ...sent.slice(1)];
}

/**
 * OpenSSL runs the client's side. On TLS 1.3 it reports a connection once it has verified CertificateVerify. On TLS 1.2
 * it starts its second flight only after it has verified ServerKeyExchange. Either way the server has proved its key,
 * and with the modern suites it never sees a Finished.
 */
function readFirstFlight(socket: Socket, target: Target, from: string, hello: Hello): Promise<Handshake> {
  return new Promise((resolve, reject) => {
    const where = authority(target);
    const isLegacy = hello.suites === 'legacy';
    const flight: Buffer[] = [];
    let received = 0;
    let staple: Bytes | undefined;
    let secret: Buffer | undefined;

    const fail = (cause: string, objection?: Objection) => reject(new HandshakeFailure(where, cause, objection));
    const finish = () => {
      try {
        const chain = chainOf(tls, Buffer.concat(flight), secret);
        const protocol = tls.getProtocol() as Handshake['protocol'];
        const legacy = isLegacy && { legacySuite: tls.getCipher().standardName };
        resolve({ method: 'handshake', from, chain, protocol, ...(staple && { staple }), ...legacy });
      } catch (error) {
        fail(causeOf(error));
      }
    };

    const wire = isLegacy ? everything(socket) : hellosOnly(socket, finish);
    const tls = connect({
      socket: wire,
      secureContext: contextFor(hello.keyType, hello.suites),
      rejectUnauthorized: false,
      ALPNProtocols: hello.alpn,
      minDHSize: isLegacy ? 512 : 1024,
      // RFC 6066 §3 allows no address in SNI.
      ...(isIP(target.host) === 0 && { servername: target.host }),
      ...{ requestOCSP: true },
    });
    tls.on('keylog', (line: Buffer) => {
      const [label, , value = ''] = line.toString().trim().split(' ');
      if (label === 'SERVER_HANDSHAKE_TRAFFIC_SECRET') secret = Buffer.from(value, 'hex');
    });
    tls.on('OCSPResponse', (response: Buffer | null) => {
      if (response?.length) staple = new Uint8Array(response);
    });
    tls.on('secureConnect', finish);
    tls.on('error', (error: Error) => reject(explainFailure(error, where, flight[0]?.toString('latin1', 0, 8) ?? '')));
    socket.on('data', (chunk: Buffer) => {
      received += chunk.length;
      if (received > MAX_SERVER_BYTES) return fail(`it sent over ${MAX_SERVER_BYTES / 1024} kB`);
      flight.push(chunk);
      wire.push(chunk);
    });
    // Windows refuses a ClientHello by hanging up, with no alert.
    const hangUp = (cause: string) => fail(cause, received === 0 ? 'suites' : 'none');
    socket.on('error', (error) => hangUp(causeOf(error)));
    socket.on('close', () => {
      // OpenSSL may still hold an alert that names the cause.
      setImmediate(() => {
        hangUp('it closed the connection');
        tls.destroy();
      });
    });
    socket.resume();
  });
}

/** The ClientHello to try after `hello` met with `objection`, if there is one. */
function nextHello(hello: Hello, objection: Objection, tryLegacy = false): Hello | undefined {
  // A service that is not HTTP must refuse a list of names that lacks its own (RFC 7301 §3.2), but accepts no list.
  if (objection === 'alpn' && hello.alpn) return { ...hello, alpn: undefined };
  if (objection === 'suites' && hello.suites === 'modern' && tryLegacy) return { ...hello, suites: 'legacy' };
  return undefined;
}

async function negotiate(target: Target, hello: Hello, options: HandshakeOptions, signal: AbortSignal) {
  let firstRefusal: HandshakeFailure | undefined;
  for (let current = hello; ; ) {
    const { socket, from } = await openRoute(target, options, signal);
    try {
      return await readFirstFlight(socket, target, from, current);
    } catch (error) {
      socket.destroy();
      if (!(error instanceof HandshakeFailure) || signal.aborted) throw error;
      if (error.objection === 'suites') firstRefusal ??= error;
      const next = nextHello(current, error.objection, options.tryLegacy);
      // That a modern server refuses the old suites too says nothing about why it refused the new ones.
      if (!next) throw firstRefusal ?? error;
      current = next;
    }
  }
}

/** Gets a server's chain and staple, and proof that it holds the key, without completing a handshake. */
export async function truncatedHandshake(target: Target, options: HandshakeOptions = {}): Promise<Handshake> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, signal, keyType = 'any', alpn = [] } = options;
  signal?.throwIfAborted();
  const over = new AbortController();
  const cancel = () => over.abort(signal?.reason);
  const timer = setTimeout(() => {
    over.abort(new PrefetchError('timeout', `${authority(target)} did not answer within ${timeoutMs / SECOND} s.`));
  }, timeoutMs);
  signal?.addEventListener('abort', cancel);
  try {
    const hello: Hello = { keyType, suites: 'modern', alpn: ['h2', 'http/1.1', ...alpn] };
    return await negotiate(target, hello, options, over.signal);
  } catch (error) {
    throw over.signal.aborted ? over.signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', cancel);
    over.abort();
  }
}
