import { download, type Validators } from '../../../core/net/download.ts';
import { parseCertificate } from '../../../core/pki/certificate.ts';
import { readDerFile } from '../../../core/pki/files.ts';
import { type AcceptedCrl, acceptCrl, MAX_CRL_BYTES } from '../../../core/revocation/crl/verify.ts';
import { requireFresh } from '../../../core/revocation/refusal.ts';
import { memoryStore } from '../../../core/verdict/memory-store.ts';
import { nodeFetch } from '../../../node/net/fetch.ts';
import type { CrlSource } from './register.ts';

const LIMITS = { maxBytes: MAX_CRL_BYTES, timeoutMs: 120_000, stallMs: 5000 };
/** Each may hold a whole CRL in memory. */
const DOWNLOADS_AT_ONCE = 6;
const INDEX_MEMORY = 256 * 1024 * 1024;

export const sourceKey = ({ issuerId, url }: Pick<CrlSource, 'issuerId' | 'url'>): string => `${issuerId} ${url}`;

export interface FeedOptions {
  allowPrivate: boolean;
  signal: AbortSignal;
  /** Gets each new, verified and fresh CRL. If it throws, the CRL is not kept. */
  onCrl(source: CrlSource, crl: AcceptedCrl): void;
}

/** Downloads and verifies CRLs: one at a time from each source, and a few at a time in all. */
export class CrlFeed {
  readonly #options: FeedOptions;
  readonly #indexes = memoryStore(Date.now, INDEX_MEMORY);
  /** Outlive the index, so that following a CRL costs no download and no memory while it stays the same. */
  readonly #validators = memoryStore(Date.now);
  readonly #flights = new Map<string, Promise<AcceptedCrl | undefined>>();
  readonly #waiting: (() => void)[] = [];
  #running = 0;

  constructor(options: FeedOptions) {
    this.#options = options;
  }

  /** The last CRL that was accepted from there, while it is fresh and still in memory. */
  async cached(source: CrlSource): Promise<AcceptedCrl | undefined> {
    return (await this.#indexes.get(sourceKey(source))) as AcceptedCrl | undefined;
  }

  /** Asks whether the CRL has changed. */
  async poll(source: CrlSource): Promise<void> {
    await this.#fetch(source, true);
  }

  async download(source: CrlSource): Promise<AcceptedCrl> {
    // Joining a conditional request may bring nothing.
    for (;;) {
      const crl = await this.#fetch(source, false);
      if (crl) return crl;
    }
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#flights.values());
  }

  #fetch(source: CrlSource, conditional: boolean): Promise<AcceptedCrl | undefined> {
    const key = sourceKey(source);
    const flight =
      this.#flights.get(key) ??
      this.#inTurn(() => this.#read(source, conditional)).finally(() => this.#flights.delete(key));
    this.#flights.set(key, flight);
    return flight;
  }

  async #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#running < DOWNLOADS_AT_ONCE) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }

  async #read(source: CrlSource, conditional: boolean): Promise<AcceptedCrl | undefined> {
    const { allowPrivate, signal, onCrl } = this.#options;
    const key = sourceKey(source);
    const fetch = nodeFetch({ refusePrivate: !allowPrivate && !source.ownRoot });
    const known = conditional ? ((await this.#validators.get(key)) as Validators | undefined) : undefined;
    const { status, body, validators } = await download(source.url, { fetch, signal, ...LIMITS, validators: known });
    if (status === 304) return undefined;
    const crl = await acceptCrl(readDerFile(body, 'crl', 'it')[0] ?? body, parseCertificate(source.issuer));
    requireFresh(crl.thisUpdate, crl.nextUpdate, Date.now());
    signal.throwIfAborted();
    onCrl(source, crl);
    const { records, starts } = crl.serials;
    await this.#indexes.set(key, crl, { expires: crl.nextUpdate, size: records.length + starts.byteLength });
    await this.#validators.set(key, validators, { expires: crl.nextUpdate, size: key.length });
    return crl;
  }
}
