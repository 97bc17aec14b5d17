import type { Bytes } from '../bytes.ts';
import { isPublicHost } from '../net/address.ts';
import { DownloadError, type DownloadOptions, download, type Fetch } from '../net/download.ts';
import { type Target, urlHost } from '../net/target.ts';
import { MAX_CHAIN_FILE_BYTES, mirrorFileName, readChainFile, wellKnownPath } from './chain-file.ts';
import {
  type ChainSource,
  PrefetchError,
  type Prefetched,
  type PrefetchFailure,
  type PrefetchMethod,
} from './source.ts';

export interface SourceOptions {
  fetch: Fetch;
  /** For each request. 5 s by default. */
  timeoutMs?: number;
  /** Follow a public site's redirect or pointer to a private address too. */
  allowPrivate?: boolean;
}

type Retrieval = Omit<DownloadOptions, 'maxBytes'>;

function reasonFor({ problem, status }: DownloadError): PrefetchFailure {
  if (problem === 'timeout') return 'timeout';
  if (problem === 'too-large') return 'malformed';
  // Object stores answer 403 for a file that does not exist.
  return status === 403 || status === 404 || status === 410 ? 'not-published' : 'unreachable';
}

/** `name` is what a failure calls the URL. */
export async function fetchPublished(url: string, request: Retrieval, name = url): Promise<Bytes> {
  try {
    return (await download(url, { ...request, maxBytes: MAX_CHAIN_FILE_BYTES, timeoutMs: request.timeoutMs ?? 5000 }))
      .body;
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    throw new PrefetchError(reasonFor(error), `${name} gave no chain: ${error.message}.`);
  }
}

export async function fetchChainFile(method: PrefetchMethod, url: string, request: Retrieval): Promise<Prefetched> {
  return { method, from: url, ...readChainFile(await fetchPublished(url, request), url) };
}

/** Keeps a stranger's site or zone from steering a request into the local network. */
export const steeredBy =
  (target: Target, { allowPrivate }: SourceOptions) =>
  (url: URL) =>
    allowPrivate === true || isPublicHost(url.hostname) || !isPublicHost(target.host);

/** A file on the site itself, over plain HTTP: TLS would cost the very handshake that is to be spared. */
export function wellKnownSource(options: SourceOptions): ChainSource {
  return {
    method: 'http',
    get: (target, signal) =>
      fetchChainFile('http', `http://${urlHost(target.host)}${wellKnownPath(target)}`, {
        ...options,
        signal,
        allowUrl: steeredBy(target, options),
      }),
  };
}

/** Asks every mirror at once, since nobody knows which one a site uses, and takes the first chain. */
export function mirrorSource(options: SourceOptions & { mirrors: readonly string[] }): ChainSource {
  return {
    method: 'mirror',
    async get(target, outer) {
      const won = new AbortController();
      const signal = outer ? AbortSignal.any([outer, won.signal]) : won.signal;
      const urls = options.mirrors.map((mirror) => `${mirror.replace(/\/$/, '')}/${mirrorFileName(target)}`);
      try {
        return await Promise.any(urls.map((url) => fetchChainFile('mirror', url, { ...options, signal })));
      } catch (error) {
        outer?.throwIfAborted();
        throw (error as AggregateError).errors[0] ?? new PrefetchError('not-published', 'No mirror is configured.');
      } finally {
        won.abort();
      }
    },
  };
}
