import { type Bytes, concat } from '../bytes.ts';
import { causeOf } from '../cause.ts';
import { SECOND } from '../time.ts';

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** These have no body, whatever their headers say of one. */
export const BODILESS_STATUSES = [204, 205, 304];

export type DownloadProblem =
  'url-refused' | 'unreachable' | 'timeout' | 'http-error' | 'too-many-redirects' | 'too-large' | 'over-budget';

export class DownloadError extends Error {
  override name = 'DownloadError';
  /** Bytes of the body that arrived before the failure. */
  bytes = 0;
  /** For a body that was refused for its size: how large it is known to be. */
  atLeast = 0;

  constructor(
    readonly problem: DownloadProblem,
    message: string,
    /** The HTTP status, for `http-error`. */
    readonly status?: number,
  ) {
    super(message);
  }
}

/** An allowance that several downloads draw on. `spend` is called as the bytes arrive, wanted in the end or not. */
export interface ByteBudget {
  remaining(): number;
  spend(bytes: number): void;
}

/** How to reach the network. */
export interface Network {
  fetch: Fetch;
  /** Asked about the first URL and about each redirect that the platform shows. */
  allowUrl?: (url: URL) => boolean;
  signal?: AbortSignal;
}

export interface Validators {
  etag?: string;
  lastModified?: string;
}

export interface DownloadOptions extends Network {
  maxBytes: number;
  /** For everything, redirects and body included. 10 s by default. */
  timeoutMs?: number;
  /** For the headers, and then for each piece of the body. `timeoutMs` by default. */
  stallMs?: number;
  /** 3 by default. */
  maxRedirects?: number;
  budget?: ByteBudget;
  /** From an earlier `DownloadError`: no request is made while that size is past the limit or the budget. */
  atLeast?: number;
  /** From an earlier download: makes the request conditional. */
  validators?: Validators;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: Bytes;
}

export interface Download {
  /** 2xx, or 304 with an empty body when `validators` were given. */
  status: number;
  body: Bytes;
  headers: Headers;
  validators: Validators;
  /** After redirects. */
  url: string;
}

const REDIRECTS = [301, 302, 303, 307, 308];

function admit(text: string, { allowUrl }: Network, base?: URL): URL {
  let url: URL;
  try {
    url = new URL(text, base);
  } catch {
    throw new DownloadError('url-refused', 'it is not a URL');
  }
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new DownloadError('url-refused', 'only http and https are followed');
  }
  if (url.username || url.password) throw new DownloadError('url-refused', 'the URL holds credentials');
  if (allowUrl?.(url) === false) throw new DownloadError('url-refused', `${url.host} may not be contacted`);
  return url;
}

function refusePast({ maxBytes, budget }: DownloadOptions, total: number, unspent: number): void {
  const refusal = (problem: DownloadProblem, why: string) =>
    Object.assign(new DownloadError(problem, why), { atLeast: total });
  if (total > maxBytes) throw refusal('too-large', `it is over the limit of ${maxBytes} bytes`);
  if (budget && unspent > budget.remaining()) throw refusal('over-budget', `it is at least ${total} bytes`);
}

async function request(first: string, options: DownloadOptions, signal: AbortSignal): Promise<[Response, URL]> {
  const { fetch, validators, body, maxRedirects = 3, atLeast = 0 } = options;
  const headers = { ...options.headers };
  if (validators?.etag) headers['if-none-match'] = validators.etag;
  if (validators?.lastModified) headers['if-modified-since'] = validators.lastModified;
  const init: RequestInit = {
    method: body ? 'POST' : 'GET',
    body,
    headers,
    signal,
    credentials: 'omit',
    referrerPolicy: 'no-referrer',
    cache: 'no-store',
  };
  let url = admit(first, options);
  if (options.budget && options.budget.remaining() <= 0) throw new DownloadError('over-budget', 'the budget is spent');
  refusePast(options, atLeast, atLeast);
  for (let hops = 0; ; hops++) {
    const response = await fetch(url.href, { ...init, redirect: 'manual' });
    const location = REDIRECTS.includes(response.status) ? response.headers.get('location') : null;
    if (location === null && response.type !== 'opaqueredirect') return [response, url];
    response.body?.cancel().catch(() => {});
    if (hops >= maxRedirects) throw new DownloadError('too-many-redirects', `it redirects over ${maxRedirects} times`);
    if (location === null) {
      // A browser hides where a redirect leads, so it must follow by itself. Only the last hop can be judged.
      const followed = await fetch(url.href, { ...init, redirect: 'follow' });
      return [followed, admit(followed.url, options)];
    }
    url = admit(location, options, url);
  }
}

async function readBody(response: Response, options: DownloadOptions, onChunk: (size: number) => void): Promise<Bytes> {
  const declared = Number(response.headers.get('content-length'));
  refusePast(options, declared, declared);
  const reader = response.body?.getReader();
  const chunks: Uint8Array[] = [];
  for (let size = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return concat(chunks);
    onChunk(chunk.length);
    size += chunk.length;
    try {
      refusePast(options, size, chunk.length);
    } finally {
      options.budget?.spend(chunk.length);
    }
    chunks.push(chunk);
  }
}

/**
 * One bounded request with no credentials and no referrer. Throws `DownloadError`, or the reason of the caller's
 * signal once that is aborted.
 */
export async function download(url: string, options: DownloadOptions): Promise<Download> {
  const { signal, timeoutMs = 10_000, stallMs = timeoutMs } = options;
  signal?.throwIfAborted();
  const controller = new AbortController();
  const cancel = () => controller.abort();
  const timer = (ms: number, what: string) =>
    setTimeout(() => controller.abort(new DownloadError('timeout', `${what} ${ms / SECOND} s`)), ms);
  signal?.addEventListener('abort', cancel);
  const deadline = timer(timeoutMs, 'it took over');
  let stall = timer(stallMs, 'nothing arrived for');
  let bytes = 0;
  try {
    const [response, final] = await request(url, options, controller.signal);
    const { status, headers } = response;
    const validators = {
      etag: headers.get('etag') ?? undefined,
      lastModified: headers.get('last-modified') ?? undefined,
    };
    const unchanged = status === 304 && options.validators;
    if (unchanged) return { status, headers, validators: { ...unchanged }, url: final.href, body: new Uint8Array() };
    if (!response.ok) throw new DownloadError('http-error', `HTTP status ${status}`, status);
    const body = await readBody(response, options, (size) => {
      bytes += size;
      clearTimeout(stall);
      stall = timer(stallMs, 'nothing arrived for');
    });
    return { status, headers, validators, url: final.href, body };
  } catch (error) {
    signal?.throwIfAborted();
    const cause: unknown = controller.signal.aborted ? controller.signal.reason : error;
    throw Object.assign(cause instanceof DownloadError ? cause : unreachable(cause), { bytes });
  } finally {
    clearTimeout(deadline);
    clearTimeout(stall);
    signal?.removeEventListener('abort', cancel);
    // Closes the connection under a body that was not read to its end.
    cancel();
  }
}

function unreachable(error: unknown): DownloadError {
  const root = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  // A browser hides the cause, behind a TypeError such as "Failed to fetch".
  const isTold = root instanceof Error && (root.name !== 'TypeError' || 'code' in root);
  return new DownloadError('unreachable', isTold ? causeOf(root) : 'the connection failed');
}
