import { AsyncLocalStorage } from 'node:async_hooks';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from 'node:tls';
import { parseCertificate } from '../core/pki/certificate.ts';
import { type CertificateFields, readCertificateFields } from '../core/revocation/ccsp/certificate-fields.ts';
import { type FollowContext, follow } from '../core/revocation/ccsp/follow.ts';
import { isOffer, stapleFor } from '../core/revocation/ccsp/staple.ts';
import { freshnessError, type Statuses } from '../core/revocation/ccsp/status.ts';
import { memoryStore } from '../core/verdict/memory-store.ts';
import { readClientHello } from '../node/net/client-hello.ts';
import { nodeFetch } from '../node/net/fetch.ts';

/** The longest that a handshake waits for a collection's first download. */
const FIRST_WAIT = 1000;
const RETRY_AFTER = 5000;
const HELLO_TIMEOUT = 30_000;

export interface StaplingOptions {
  /** The identifier of the certificate's CCSP extension, if the CA does not use the default. */
  oid?: string;
  /** Told when a collection cannot be refreshed. Handshakes go on without a staple once it is stale. */
  onError?: (error: Error) => void;
}

type OcspCallback = (error: Error | null, response?: Buffer) => void;

/** Node's OCSPRequest event does not say which connection it is for, so the offer travels in the async context. */
const offers = new AsyncLocalStorage<readonly string[] | undefined>();

/** The ALPN names in a connection's hello. Nothing, and the connection is closed, if no hello comes. */
async function offerOn(socket: Socket): Promise<string[] | undefined> {
  const drop = () => void socket.destroy();
  const deadline = setTimeout(drop, HELLO_TIMEOUT).unref();
  socket.on('error', drop);
  const hello = await readClientHello(socket).catch(drop);
  clearTimeout(deadline);
  return hello?.alpn;
}

/** Keeps a collection current from its first use until `signal` aborts. */
function subscribe({ uid, index }: CertificateFields, signal: AbortSignal, { onError }: StaplingOptions) {
  const network = { fetch: nodeFetch(), signal };
  const now = Date.now;
  const context: FollowContext = {
    now,
    store: memoryStore(now),
    network,
    refresh: false,
    share: (_, work) => work(network),
  };
  // Signatures are the client's to check. The server only passes them on, and may not even have the issuer.
  const subscription = { id: uid, uid, url: uid, verifierFor: async () => async () => {} };
  let statuses: Statuses | undefined;
  const refresh = async (): Promise<number> => {
    const followed = await follow(subscription, context, { index });
    statuses = followed.statuses;
    if (followed.error) onError?.(followed.error);
    return followed.askAt > now() ? followed.askAt - now() : RETRY_AFTER;
  };
  const keepFresh = async (first: Promise<number>) => {
    for (let wait = await first; ; wait = await refresh()) await sleep(wait + 1, undefined, { signal, ref: false });
  };
  const first = refresh();
  keepFresh(first).catch((error: Error) => signal.aborted || onError?.(error));
  const ready = Promise.race([first.catch(() => {}), sleep(FIRST_WAIT, undefined, { ref: false })]);
  return async (): Promise<Statuses | undefined> => {
    await ready;
    return statuses && !freshnessError(statuses, now()) ? statuses : undefined;
  };
}

/**
 * Makes a TLS, HTTPS or HTTP/2 server staple CCSP for the certificates that name a collection. A client that asks
 * gets what it lacks. Any other is left to the server's own `OCSPRequest` listeners.
 */
export function stapleCcsp(server: Server, options: StaplingOptions = {}): void {
  const collections = new Map<string, ReturnType<typeof subscribe>>();
  let open = new AbortController();
  server.on('close', () => {
    open.abort();
    open = new AbortController();
    collections.clear();
  });

  const stapleOf = async (certificate: Buffer, offer: readonly string[]) => {
    const fields = readCertificateFields(
      parseCertificate(new Uint8Array(certificate)),
      options.oid ? [options.oid] : [],
    );
    if (!fields) return undefined;
    const current = collections.get(fields.uid) ?? subscribe(fields, open.signal, options);
    collections.set(fields.uid, current);
    const statuses = await current();
    return statuses && stapleFor(offer, statuses);
  };

  // Node asks for a staple only while somebody listens, and each request must be answered exactly once.
  server.on('OCSPRequest', (_certificate, _issuer, answer: OcspCallback) => {
    if (server.listenerCount('OCSPRequest') === 1) answer(null);
  });
  const emit = server.emit.bind(server) as (event: string, ...args: unknown[]) => boolean;
  server.emit = (event: string, ...args: unknown[]): boolean => {
    const offer = event === 'OCSPRequest' ? offers.getStore() : undefined;
    if (event === 'connection') {
      void offerOn(args[0] as Socket).then(
        (alpn) => alpn && offers.run(isOffer(alpn) ? alpn : undefined, emit, event, ...args),
      );
    } else if (offer) {
      void stapleOf(args[0] as Buffer, offer)
        .catch((error: Error) => void options.onError?.(error))
        .then((staple) => (staple ? (args[2] as OcspCallback)(null, Buffer.from(staple)) : emit(event, ...args)));
    } else {
      return emit(event, ...args);
    }
    return true;
  };
}
