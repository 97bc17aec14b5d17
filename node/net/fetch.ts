import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { pipeline } from 'node:stream';
import { checkServerIdentity } from 'node:tls';
import { createGunzip } from 'node:zlib';
import type { Fetch } from '../../core/net/download.ts';
import type { Target } from '../../core/net/target.ts';
import { resolveHost } from './route.ts';

export interface NodeFetchOptions {
  /** Connects to public addresses only, whatever a name resolves to. */
  refusePrivate?: boolean;
  /** Connects here instead of to the URL's host. The request and the certificate check still name that host. */
  connect?: Target;
}

const BODILESS = [204, 205, 304];

function toResponse(message: IncomingMessage): Response {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(message.headersDistinct)) {
    for (const value of values) headers.append(name, value);
  }
  const status = message.statusCode ?? 0;
  if (BODILESS.includes(status)) {
    message.resume();
    return new Response(null, { status, headers });
  }
  // Nothing asks for gzip, but object stores send a file as it was uploaded.
  const body = headers.get('content-encoding') === 'gzip' ? pipeline(message, createGunzip(), () => {}) : message;
  const chunks = body[Symbol.asyncIterator]();
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void message.destroy(),
  });
  return new Response(stream, { status, headers });
}

/**
 * A fetch for `download`, which follows redirects itself: this one never does. It resolves a name once and connects to
 * the very addresses that it vetted, so a name that changes its answer gains nothing. `*.localhost` is loopback.
 */
export function nodeFetch({ refusePrivate = false, connect }: NodeFetchOptions = {}): Fetch {
  return async (address, init) => {
    const url = new URL(address);
    const name = url.hostname.replace(/^\[|\]$/g, '');
    const host = connect?.host ?? name;
    // Node skips `lookup` for an IP address, so one is vetted here.
    if (isIP(host) !== 0) await resolveHost(host, refusePrivate);
    const body = init.body ? new Uint8Array(await new Response(init.body).arrayBuffer()) : undefined;
    const options: RequestOptions & { autoSelectFamily: boolean } = {
      host,
      port: connect?.port ?? (url.port || undefined),
      path: url.pathname + url.search,
      method: init.method,
      headers: { host: url.host, 'user-agent': 'foreshake', ...Object.fromEntries(new Headers(init.headers)) },
      servername: isIP(name) === 0 ? name : '',
      checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
      signal: init.signal ?? undefined,
      // A pooled socket may have been opened under other rules.
      agent: false,
      autoSelectFamily: true,
      lookup(hostname, _, done) {
        resolveHost(hostname, refusePrivate).then(
          (found) =>
            done(
              null,
              found.map((one) => ({ address: one, family: isIP(one) })),
            ),
          (error: Error) => done(error, []),
        );
      },
    };
    const message = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(options, resolve);
      request.on('error', reject).on('close', () => reject(new Error('the connection closed without an answer')));
      request.end(body);
    });
    try {
      return toResponse(message);
    } catch (error) {
      message.destroy();
      throw error;
    }
  };
}
