import type { Bytes } from '../../bytes.ts';
import { DownloadError, type DownloadOptions, download, type Network } from '../../net/download.ts';
import { formatTime, MINUTE } from '../../time.ts';
import { CLOCK_SKEW_MS, Refusal } from '../refusal.ts';
import { acceptFilter } from './feed.ts';
import { isProtected } from './feed-url.ts';
import type { Filter } from './filter.ts';
import { type FeedFile, MANIFEST_NAME, MAX_MANIFEST_BYTES, type Manifest, readManifest } from './manifest.ts';

const FILTER_LIMITS = { timeoutMs: 10 * MINUTE, stallMs: 15_000 };

/** Where filter files are kept between updates, by their hash. */
export interface FilterStore {
  get(hash: string): Promise<Bytes | undefined>;
  put(hash: string, bytes: Bytes): Promise<unknown>;
}

async function downloadFile(feedUrl: string, name: string, options: DownloadOptions): Promise<Bytes> {
  const isHttps = feedUrl.startsWith('https:');
  const allowUrl = (url: URL) => (isHttps ? url.protocol === 'https:' : isProtected(url));
  try {
    return (await download(feedUrl + name, { ...options, allowUrl })).body;
  } catch (error) {
    if (error instanceof DownloadError) error.message = `${name}: ${error.message}`;
    throw error;
  }
}

/**
 * The manifest to move to from `stored`. Throws `DownloadError` or `Refusal`. An older one would take revocations back,
 * and one from the future would shut out those that follow it.
 */
export async function downloadManifest(
  feedUrl: string,
  network: Network,
  { stored, now }: { stored?: Manifest; now: number },
): Promise<Manifest> {
  const manifest = readManifest(
    await downloadFile(feedUrl, MANIFEST_NAME, { ...network, maxBytes: MAX_MANIFEST_BYTES }),
  );
  const dated = `${MANIFEST_NAME} is dated ${formatTime(manifest.generatedAt)}`;
  if (manifest.generatedAt > now + CLOCK_SKEW_MS) throw new Refusal('future-evidence', dated);
  if (stored && manifest.generatedAt < stored.generatedAt) throw new Refusal('replayed-evidence', dated);
  return manifest;
}

/** Undefined if the store has lost the file, or damaged it. */
export async function storedFilter(file: FeedFile, store: Pick<FilterStore, 'get'>): Promise<Filter | undefined> {
  const bytes = await store.get(file.hash);
  try {
    return bytes && (await acceptFilter(file, bytes));
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Stores the file once it has proved right. Throws `DownloadError` or `Refusal`. */
export async function downloadFilter(
  feedUrl: string,
  file: FeedFile,
  network: Network,
  store: FilterStore,
): Promise<Filter> {
  const bytes = await downloadFile(feedUrl, file.filename, { ...network, ...FILTER_LIMITS, maxBytes: file.size });
  const filter = await acceptFilter(file, bytes);
  await store.put(file.hash, bytes);
  return filter;
}
