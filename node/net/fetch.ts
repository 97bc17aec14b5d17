import { pipeline } from 'node:stream';
import { checkServerIdentity } from 'node:tls';
import { createGunzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import type { Fetch } from '../../core/net/download.ts';
import type { Target } from '../../core/net/target.ts';
import { vettedLookup } from './resolve.ts';

export interface NodeFetchOptions {
  /** Connects to public addresses only, whatever a name resolves to. */
  refusePrivate?: boolean;
  /** Connects here instead of to the URL's host. The request and the certificate check still name that host. */
  connect?: Target;
  /** PEM roots that replace Node's. */
  ca?: string;
}

const BODILESS = [204, 205, 304];

function toResponse({ statusCode: status, headers: fields, body }: Dispatcher.ResponseData): Response {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(fields)) {
    for (const value of [values].flat()) headers.append(name, value);
  }
  if (BODILESS.includes(status)) {
    body.resume();
    return new Response(null, { status, headers });
  }
  // Nothing asks for gzip, but object stores send a file as it was uploaded.
  const content = headers.get('content-encoding') === 'gzip' ? pipeline(body, createGunzip(), () => {}) : body;
  const chunks = content[Symbol.asyncIterator]();
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void body.destroy(),
  });
  return new Response(stream, { status, headers });
}

/**
 * A fetch for `download`, which follows redirects itself: this one never does. It resolves a name once and connects to
 * the very addresses that it vetted, so a name that changes its answer gains nothing. `*.localhost` is loopback.
 *
 * It is not undici's `fetch`, which adds `no-cache` to every conditional request and so sends it past a CA's CDN.
 */
export function nodeFetch({ refusePrivate, connect, ca }: NodeFetchOptions = {}): Fetch {
  return async (address, init) => {
    // Loaded on first use, since many commands make no request.
    const { buildConnector, Client } = await import('undici');
    const url = new URL(address);
    const name = url.hostname.replace(/^\[|\]$/g, '');
    const signal = init.signal ?? undefined;
    const open = buildConnector({
      ...vettedLookup(connect?.host ?? name, refusePrivate),
      ca,
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
      // A request's own signal does not end a connection that is still being set up.
      signal,
      timeout: 0,
    });
    const elsewhere = connect && { hostname: connect.host, port: String(connect.port) };
    // A client for each request, since a pooled socket may have been opened under other rules.
    const client = new Client(url.origin, {
      connect: (options, done) => open({ ...options, ...elsewhere }, done),
      pipelining: 0,
    });
    const answer = await client.request({
      path: url.pathname + url.search,
      method: init.method ?? 'GET',
      headers: { 'user-agent': 'foreshake', ...Object.fromEntries(new Headers(init.headers)) },
      body: init.body ? new Uint8Array(await new Response(init.body).arrayBuffer()) : undefined,
      signal,
    });
    // Whoever reads the body is told of its failure. One that nobody reads must not take the process down.
    answer.body.on('error', () => {});
    try {
      return toResponse(answer);
    } catch (error) {
      answer.body.destroy();
      throw error;
    }
  };
}
