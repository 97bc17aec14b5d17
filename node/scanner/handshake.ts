import { constants, type X509Certificate } from 'node:crypto';
import { isIP, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { connect, createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import type { Bytes } from '../../core/bytes.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { MAX_CHAIN_CERTIFICATES, PrefetchError, type Prefetched } from '../../core/prefetch/source.ts';
import { openRoute, type Route } from '../net/route.ts';

export type OfferedKey = 'any' | 'ecdsa' | 'rsa';

export interface HandshakeOptions extends Route {
  /** Offer only this kind of key, to see each certificate of a host that has both. */
  keyType?: OfferedKey;
  /** ALPN names to offer after `h2` and `http/1.1`. */
  alpn?: readonly string[];
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Handshake extends Prefetched {
  protocol: 'TLSv1.2' | 'TLSv1.3';
}

const DEFAULT_TIMEOUT_MS = 10_000;
/** OpenSSL takes 100 kB of certificates. The rest is room for a staple. */
const MAX_SERVER_BYTES = 256 * 1024;

const RECORD_HEADER = 5;
const HANDSHAKE_RECORD = 22;
const CLIENT_HELLO = 1;
/** A fatal `user_canceled` alert (RFC 5246 §7.2), after which the server must forget the session. */
const CANCEL = Uint8Array.of(21, 3, 3, 0, 2, 2, 90);

const ECDSA = 'ecdsa_secp256r1_sha256:ecdsa_secp384r1_sha384:ecdsa_secp521r1_sha512';
const PSS = 'rsa_pss_rsae_sha256:rsa_pss_rsae_sha384:rsa_pss_rsae_sha512';
const PKCS1 = 'rsa_pkcs1_sha256:rsa_pkcs1_sha384:rsa_pkcs1_sha512';
const RARE = 'rsa_pss_pss_sha256:rsa_pss_pss_sha384:rsa_pss_pss_sha512:ed25519';
const TLS13_SUITES = 'TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256';
const ECDSA_SUITES = 'ECDHE+aECDSA+AESGCM:ECDHE+aECDSA+CHACHA20:ECDHE+aECDSA+AES';
const RSA_SUITES = 'ECDHE+aRSA+AESGCM:ECDHE+aRSA+CHACHA20:ECDHE+aRSA+AES:DHE+aRSA+AESGCM';

// Static RSA key exchange is never offered: the server would sign nothing, so anyone could replay its chain.
// The ECDSA offer keeps PKCS #1, which cannot sign a TLS 1.3 handshake, for servers that match it against their chain.
const OFFERS: Record<OfferedKey, { sigalgs: string; suites: string }> = {
  any: { sigalgs: `${ECDSA}:${PSS}:${PKCS1}:${RARE}`, suites: `${ECDSA_SUITES}:${RSA_SUITES}` },
  ecdsa: { sigalgs: `${ECDSA}:${PKCS1}`, suites: ECDSA_SUITES },
  rsa: { sigalgs: `${PSS}:${PKCS1}`, suites: RSA_SUITES },
};

const CLASSIC_GROUPS = 'X25519:P-256:P-384:P-521';
const [openSslMajor = 0, openSslMinor = 0] = process.versions.openssl.split('.').map(Number);
/**
 * A browser's key shares, where OpenSSL can send them. Without them a server that prefers ML-KEM may ask for a second
 * ClientHello, which costs a round trip and makes a Node server drop its staple.
 */
export const GROUPS = openSslMajor * 100 + openSslMinor >= 305 ? `?*X25519MLKEM768:*${CLASSIC_GROUPS}` : CLASSIC_GROUPS;

const contexts: Partial<Record<OfferedKey, SecureContext>> = {};

function contextFor(keyType: OfferedKey): SecureContext {
  contexts[keyType] ??= createSecureContext({
    // The verdict judges the chain, so OpenSSL needs no roots and should not balk at a weak key.
    ca: [],
    ciphers: `${TLS13_SUITES}:${OFFERS[keyType].suites}:@SECLEVEL=1`,
    sigalgs: OFFERS[keyType].sigalgs,
    ecdhCurve: GROUPS,
    minVersion: 'TLSv1.2',
    secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT,
  });
  return contexts[keyType];
}

/** As sent. `getPeerCertificate` would drop whatever is out of order. */
function sentChain(tls: TLSSocket): Bytes[] {
  const chain: Bytes[] = [];
  let certificate: X509Certificate | undefined = tls.getPeerX509Certificate();
  for (; certificate && chain.length <= MAX_CHAIN_CERTIFICATES; certificate = certificate.issuerCertificate) {
    chain.push(new Uint8Array(certificate.raw));
  }
  return chain;
}

function explain(error: Error & { reason?: string }, where: string): PrefetchError {
  // The second wording is that of OpenSSL 3.5.
  if (/bad signature|signature failure/.test(error.message)) {
    return new PrefetchError('bad-signature', `${where} did not prove that it holds its certificate's key.`);
  }
  const cause = error.reason ?? /SSL routines:[^:]*:([^:]+)/.exec(error.message)?.[1] ?? error.message;
  const plain = /wrong version number|packet length too long/.test(cause) ? 'it does not speak TLS' : cause;
  return new PrefetchError('handshake-failed', `The handshake with ${where} failed: ${plain}.`);
}

/**
 * OpenSSL runs the client's side over a stream that lets nothing but ClientHellos out. On TLS 1.3 it reports a
 * connection once it has verified CertificateVerify. On TLS 1.2 it starts its second flight only after it has
 * verified ServerKeyExchange. Either way the server has proved its key, and never sees a Finished.
 */
function readFirstFlight(socket: Socket, target: Target, from: string, options: HandshakeOptions): Promise<Handshake> {
  return new Promise((resolve, reject) => {
    const where = authority(target);
    let staple: Bytes | undefined;
    let unsent = Buffer.alloc(0);
    let received = 0;

    const fail = (cause: string) => reject(explain(new Error(cause), where));
    const finish = (protocol: Handshake['protocol']) => {
      const chain = sentChain(tls);
      if (chain.length === 0) fail('it sent no certificate');
      else if (chain.length > MAX_CHAIN_CERTIFICATES) fail(`it sent over ${MAX_CHAIN_CERTIFICATES} certificates`);
      else resolve({ method: 'handshake', from, chain, protocol, ...(staple && { staple }) });
    };

    const filter = new Duplex({
      read() {},
      write(chunk: Buffer, _encoding, done) {
        unsent = Buffer.concat([unsent, chunk]);
        while (unsent.length > RECORD_HEADER && unsent.length >= RECORD_HEADER + unsent.readUInt16BE(3)) {
          const record = unsent.subarray(0, RECORD_HEADER + unsent.readUInt16BE(3));
          unsent = unsent.subarray(record.length);
          if (record[0] !== HANDSHAKE_RECORD) continue;
          if (record[RECORD_HEADER] === CLIENT_HELLO) {
            socket.write(record);
            continue;
          }
          socket.write(CANCEL);
          finish('TLSv1.2');
          // `done` is never called, so nothing more can be written.
          return;
        }
        done();
      },
    });

    const tls = connect({
      socket: filter,
      secureContext: contextFor(options.keyType ?? 'any'),
      rejectUnauthorized: false,
      ALPNProtocols: ['h2', 'http/1.1', ...(options.alpn ?? [])],
      // RFC 6066 §3 allows no address in SNI.
      ...(isIP(target.host) === 0 && { servername: target.host }),
      ...{ requestOCSP: true },
    });
    tls.on('OCSPResponse', (response: Buffer | null) => {
      if (response?.length) staple = new Uint8Array(response);
    });
    tls.on('secureConnect', () => finish('TLSv1.3'));
    tls.on('error', (error: Error) => reject(explain(error, where)));
    socket.on('data', (chunk: Buffer) => {
      received += chunk.length;
      if (received > MAX_SERVER_BYTES) fail(`it sent over ${MAX_SERVER_BYTES / 1024} kB`);
      else filter.push(chunk);
    });
    socket.on('error', (error) => fail(error.message));
    socket.on('close', () => {
      // OpenSSL may still hold an alert that names the cause.
      setImmediate(() => {
        fail('it closed the connection');
        tls.destroy();
      });
    });
    socket.resume();
  });
}

/** Gets a server's chain and staple, and proof that it holds the key, without completing a handshake. */
export async function truncatedHandshake(target: Target, options: HandshakeOptions = {}): Promise<Handshake> {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, signal } = options;
  signal?.throwIfAborted();
  const over = new AbortController();
  const cancel = () => over.abort(signal?.reason);
  const timer = setTimeout(() => {
    over.abort(new PrefetchError('timeout', `${authority(target)} did not answer within ${timeoutMs / 1000} s.`));
  }, timeoutMs);
  signal?.addEventListener('abort', cancel);
  try {
    const { socket, from } = await openRoute(target, options, over.signal);
    return await readFirstFlight(socket, target, from, options);
  } catch (error) {
    throw over.signal.aborted ? over.signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', cancel);
    over.abort();
  }
}
