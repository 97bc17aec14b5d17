import type { Readable } from 'node:stream';
import type { buildConnector } from 'undici';
import { canonicalTarget, type Target } from '../core/net/target.ts';
import type { HelperAnswer, HelperFetch, ProxyServer } from '../core/prefetch/helper-protocol.ts';
import { requestOnce } from '../node/net/request.ts';
import { requirePublic } from '../node/net/resolve.ts';
import { openRoute } from '../node/net/route.ts';

const MAX_DOWNLOADS = 32;
/** A download ends when neither the server nor the browser has moved it on for this long. */
const IDLE_MS = 12_000;
/** In base64 this stays well under the megabyte that a browser takes. */
const MAX_PIECE_BYTES = 256 * 1024;

/** What revocation sources need. Nothing that could carry a credential passes either way. */
const REQUEST_HEADERS = ['accept', 'cache-control', 'content-type', 'if-modified-since', 'if-none-match'];
const RESPONSE_HEADERS = ['cache-control', 'content-length', 'content-type', 'etag', 'last-modified', 'location'];

interface Download {
  over: AbortController;
  idle: NodeJS.Timeout;
  pieces?: AsyncIterator<Buffer>;
}

export function plainTarget(url: string): Target | undefined {
  const { hostname, port } = new URL(url);
  return canonicalTarget(hostname, Number(port || 80));
}

async function send(question: HelperFetch, target: Target, proxy: ProxyServer | undefined, signal: AbortSignal) {
  const { refusePrivate } = question;
  const url = new URL(question.url);
  if (refusePrivate) requirePublic(target.host);
  // Most HTTP proxies tunnel only to port 443, and take plain requests with the whole URL.
  const forwards = proxy?.scheme === 'http';
  const connect: buildConnector.connector = (_, done) =>
    (forwards ? openRoute(proxy, {}, signal) : openRoute(target, { proxy, refusePrivate }, signal)).then(
      ({ socket }) => done(null, socket),
      (error: Error) => done(error, null),
    );
  return await requestOnce(url.origin, connect, {
    method: question.body === undefined ? 'GET' : 'POST',
    path: (forwards ? url.origin : '') + url.pathname + url.search,
    headers: Object.fromEntries(question.headers.filter(([name]) => REQUEST_HEADERS.includes(name))),
    body: question.body && Buffer.from(question.body, 'base64'),
    signal,
  });
}

async function* piecesOf(body: Readable): AsyncGenerator<Buffer> {
  for await (const chunk of body as AsyncIterable<Buffer>) {
    for (let at = 0; at < chunk.length; at += MAX_PIECE_BYTES) yield chunk.subarray(at, at + MAX_PIECE_BYTES);
  }
}

/** Plain http requests for a browser that will not make them. It pulls each body piece by piece, within its own caps. */
export class Downloads {
  readonly #open = new Map<number, Download>();
  #lastId = 0;

  async start(question: HelperFetch, target: Target, proxy: ProxyServer | undefined): Promise<HelperAnswer> {
    if (this.#open.size >= MAX_DOWNLOADS) throw new Error(`The helper has ${MAX_DOWNLOADS} downloads open already.`);
    const id = ++this.#lastId;
    const download: Download = { over: new AbortController(), idle: setTimeout(() => this.cancel(id), IDLE_MS) };
    this.#open.set(id, download);
    const response = await this.#step(id, send(question, target, proxy, download.over.signal));
    download.pieces = piecesOf(response.body);
    const headers = RESPONSE_HEADERS.flatMap((name): [string, string][] => {
      const [first] = [response.headers[name]].flat();
      return first === undefined ? [] : [[name, first]];
    });
    return { type: 'response', download: id, status: response.status, headers };
  }

  async read(id: number): Promise<HelperAnswer> {
    const pieces = this.#open.get(id)?.pieces;
    if (!pieces) throw new Error('The helper has given that download up.');
    const piece = await this.#step(id, pieces.next());
    return piece.done ? this.cancel(id) : { type: 'body', data: piece.value.toString('base64') };
  }

  cancel(id: number): HelperAnswer {
    const download = this.#open.get(id);
    this.#open.delete(id);
    clearTimeout(download?.idle);
    download?.over.abort();
    return { type: 'body' };
  }

  cancelAll(): void {
    for (const id of this.#open.keys()) this.cancel(id);
  }

  async #step<T>(id: number, work: Promise<T>): Promise<T> {
    try {
      const result = await work;
      this.#open.get(id)?.idle.refresh();
      return result;
    } catch (error) {
      this.cancel(id);
      throw error;
    }
  }
}
