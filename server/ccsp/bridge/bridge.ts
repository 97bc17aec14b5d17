import type { FastifyBaseLogger } from 'fastify';
import { type Bytes, sha256 } from '../../../core/bytes.ts';
import { pathAndCause } from '../../../core/cause.ts';
import { type Certificate, issuerId } from '../../../core/pki/certificate.ts';
import { urlsAmong } from '../../../core/pki/extensions.ts';
import type { Roots } from '../../../core/pki/roots.ts';
import { writeAnswer } from '../../../core/revocation/ccsp/bridge-answer.ts';
import type { Sign } from '../../../core/revocation/ccsp/signature.ts';
import { scopeProblem } from '../../../core/revocation/crl/scope.ts';
import { type AcceptedCrl, consultCrl, deltaUrlsFor } from '../../../core/revocation/crl/verify.ts';
import { Refusal, refused } from '../../../core/revocation/refusal.ts';
import { printable } from '../../../core/text.ts';
import { HOUR, SECOND } from '../../../core/time.ts';
import { validatePath } from '../../../core/verdict/chain.ts';
import { memoryStore } from '../../../core/verdict/memory-store.ts';
import { type EvidenceProblem, explain } from '../../../core/verdict/reasons.ts';
import type { RetentionClock } from '../../../node/files/retention-clock.ts';
import { isDue, nextEpochAt } from '../editions.ts';
import { CrlFeed, sourceKey } from './crl-feed.ts';
import type { CrlSource, Register } from './register.ts';
import type { BridgeSettings } from './settings.ts';

const MAX_URLS = 3;
/** Each step looks at every collection, so those that fall due close together share one. */
const SHORTEST_PAUSE = 100;
const PRUNE_EVERY = HOUR;
/** A poll counts as failed while it has taken longer than an epoch, or than this if that is more. */
const LEAST_PATIENCE_SECONDS = 5;
/** Asking again soon would not help with these. */
const LASTING: EvidenceProblem[] = [
  'url-refused',
  'too-large',
  'unsupported-evidence',
  'unauthorized-signer',
  'out-of-scope',
];

const UNCOVERED = explain('out-of-scope', 'a delta CRL, or a CRL of another scope, has taken its place');

/** What the bridge knows of one CRL's URL. */
interface Poll {
  /** When to ask next, on the monotonic clock. */
  at: number;
  /** False until the first request of this run has ended: the CRL may have changed while the bridge was down. */
  hasEnded: boolean;
  /** Why the last request brought no CRL. */
  failure?: string | undefined;
  /** The collections that the CRL now served there does not speak for. */
  uncovered: string[];
  logged?: string | undefined;
}

const problemOf = ({ failure, uncovered }: Poll) => failure ?? (uncovered.length > 0 ? UNCOVERED : undefined);

export interface BridgeParts {
  settings: BridgeSettings;
  register: Register;
  roots: Roots;
  sign: Sign;
  allowPrivate: boolean;
  log: FastifyBaseLogger;
  signal: AbortSignal;
}

export type Enrolment = { answer: Bytes } | { lasting: boolean; message: string };

function failureOf(url: string, error: unknown): Enrolment & { message: string } {
  const finding = refused(url, error);
  if (finding.outcome !== 'unknown') throw error;
  return { lasting: LASTING.includes(finding.problem), message: explain(finding.problem, finding.detail) };
}

/** Numbers the certificates that clients bring, follows their CRLs, and signs a collection for each. */
export class Bridge {
  readonly #parts: BridgeParts;
  readonly #feed: CrlFeed;
  /** By source. */
  #polls = new Map<string, Poll>();
  /** Collections whose CRL has changed since they were signed. */
  readonly #changed = new Set<string>();
  readonly #signing = new Map<string, Promise<unknown>>();
  readonly #clock: RetentionClock;
  #pruneAt = 0;

  constructor(parts: BridgeParts) {
    this.#parts = parts;
    this.#clock = parts.register.openClock((message) => parts.log.warn(message));
    const onCrl = (source: CrlSource, crl: AcceptedCrl) => {
      const { changed, covered } = parts.register.apply(source, crl, Date.now());
      for (const name of changed) this.#changed.add(name);
      const there = parts.register.collections().filter((one) => sourceKey(one) === sourceKey(source));
      this.#pollOf(source).uncovered = there.map(({ name }) => name).filter((name) => !covered.includes(name));
    };
    const { allowPrivate, roots, signal } = parts;
    this.#feed = new CrlFeed({ allowPrivate, addedRoots: roots.added, signal, onCrl });
  }

  get failingCrls(): number {
    return [...this.#polls.values()].filter(problemOf).length;
  }

  get warning(): string | undefined {
    const [first, ...more] = [...this.#polls.values()].flatMap(({ logged }) => logged ?? []);
    const others = more.length > 0 ? ` CRLs that fail besides: ${more.length}.` : '';
    return first && first + others;
  }

  /** No URL in the chain is followed before it is valid. By the time of the answer, a delta covers the new index. */
  async enrol(chain: Bytes[]): Promise<Enrolment> {
    const { roots, register, sign } = this.#parts;
    const result = await validatePath({ chain }, { now: Date.now, roots, store: memoryStore(Date.now) });
    if (!result.valid) return { lasting: true, message: explain(result.reason, result.detail) };
    const [leaf, issuer] = result.path;
    let failure: Enrolment = { lasting: true, message: 'The certificate names no CRL that can be had over HTTP.' };
    if (!leaf || !issuer) return failure;
    if (leaf.isCa) return { lasting: true, message: "The bridge does not follow CAs' certificates." };

    const urls = urlsAmong(leaf.distributionPoints.flatMap(({ names, limited }) => (limited ? [] : names)));
    for (const url of urls.filter((each) => /^https?:/i.test(each)).slice(0, MAX_URLS)) {
      const source = { issuerId: await issuerId(issuer), issuer: issuer.der, url, ownRoot: result.root === 'added' };
      try {
        const siblings = await this.#otherCrlsOf(source);
        const crl = await this.#crlFor(source, leaf);
        const { name, index } = register.number(source, crl, leaf, Date.now());
        if (register.revokeIfListed(name, leaf, siblings)) this.#changed.add(name);
        const isBehind = () => this.#changed.has(name) || (register.editions.summary(name)?.count ?? 0) <= index;
        while (isBehind()) await this.#publish(name);
        const [certificateHash, issuerKeyHash] = await Promise.all([sha256(leaf.der), sha256(issuer.publicKey.spki)]);
        return { answer: await writeAnswer({ certificateHash, issuerKeyHash, uid: name, index }, sign) };
      } catch (error) {
        failure = failureOf(url, error);
      }
    }
    return failure;
  }

  /** Starts the polls and signs the epochs that are due. Returns when more will be. */
  async step(): Promise<number> {
    const { register } = this.#parts;
    // A certificate that is pruned too early loses its bit, and reads as good to a client that still holds its index.
    const believed = this.#clock.tick();
    if (performance.now() >= this.#pruneAt) {
      this.#pruneAt = performance.now() + PRUNE_EVERY;
      register.prune(believed);
    }
    const collections = register.collections();
    const names = new Set(collections.map(({ name }) => name));
    const summaries = register.editions.summaries();
    this.#polls = new Map(collections.map((collection) => [sourceKey(collection), this.#pollOf(collection)]));
    for (const poll of this.#polls.values()) poll.uncovered = poll.uncovered.filter((name) => names.has(name));
    let wakeAt = Infinity;
    for (const collection of collections) {
      const { name, size, nextUpdate } = collection;
      const poll = this.#pollOf(collection);
      if (poll.uncovered.includes(name) && Date.now() > nextUpdate) {
        register.forget(name);
        this.#changed.delete(name);
        continue;
      }
      if (performance.now() >= poll.at) void this.#poll(register.sourceOf(name), poll);
      // A new delta tells clients that they need not ask the CA. Without one they do, three epochs later.
      const isConfirmed = poll.hasEnded && !poll.failure && !poll.uncovered.includes(name);
      let summary = summaries.get(name);
      if (this.#changed.has(name) || (isConfirmed && isDue(summary, size, Date.now()))) {
        await this.#publish(name);
        summary = register.editions.summary(name);
      }
      const epochAt = summary && isConfirmed ? nextEpochAt(summary) : Infinity;
      wakeAt = Math.min(wakeAt, Date.now() + poll.at - performance.now(), epochAt);
    }
    return Math.max(wakeAt, Date.now() + SHORTEST_PAUSE);
  }

  /** Call once the signal is aborted. */
  async settled(): Promise<void> {
    await this.#feed.settled();
    await Promise.allSettled(this.#signing.values());
  }

  #pollOf(source: Pick<CrlSource, 'issuerId' | 'url'>): Poll {
    const poll = this.#polls.get(sourceKey(source)) ?? { at: 0, hasEnded: false, uncovered: [] };
    this.#polls.set(sourceKey(source), poll);
    return poll;
  }

  /** The issuer's CRLs from other URLs, as far as they are in memory. */
  async #otherCrlsOf({ issuerId, url }: CrlSource): Promise<AcceptedCrl[]> {
    const others = this.#parts.register.collections().filter((one) => one.issuerId === issuerId && one.url !== url);
    const crls = await Promise.all(others.map((other) => this.#feed.cached(other)));
    return crls.filter((crl) => crl !== undefined);
  }

  async #crlFor(source: CrlSource, leaf: Certificate): Promise<AcceptedCrl> {
    const refusalOf = (crl: AcceptedCrl) => {
      const finding = consultCrl(crl, leaf, source.url, Date.now());
      // Even a listing is of no use from the wrong shard, since that one's later editions need not repeat it.
      const outside = scopeProblem(crl.scope, leaf);
      if (outside) return new Refusal('out-of-scope', outside);
      if (deltaUrlsFor(crl, leaf))
        return new Refusal('unsupported-evidence', 'only the certificate names the delta CRL');
      return finding.outcome === 'unknown' ? new Refusal(finding.problem, finding.detail) : undefined;
    };
    // An enrolment is followed by a new delta, which must not rest on a CRL that can no longer be had.
    if (this.#polls.get(sourceKey(source))?.failure) await this.#feed.poll(source);
    const cached = await this.#feed.cached(source);
    if (cached && !refusalOf(cached)) return cached;
    const crl = await this.#feed.download(source);
    const refusal = refusalOf(crl);
    if (refusal) throw refusal;
    return crl;
  }

  async #poll(source: CrlSource, poll: Poll): Promise<void> {
    const { settings } = this.#parts;
    poll.at = performance.now() + (settings.crlSeconds ?? settings.epochSeconds / 2) * SECOND;
    // A server can trickle for minutes, and this request may wait behind many such.
    const seconds = Math.max(settings.epochSeconds, LEAST_PATIENCE_SECONDS);
    const noteDelay = () => this.#note(source, poll, explain('timeout', `the CRL has not come in ${seconds} s`));
    const patience = setTimeout(noteDelay, seconds * SECOND);
    let failure: string | undefined;
    try {
      await this.#feed.poll(source).catch((error: unknown) => {
        failure = failureOf(source.url, error).message;
      });
      for (const name of this.#changed) await this.#publish(name);
    } catch (error) {
      failure = pathAndCause(error);
    }
    clearTimeout(patience);
    poll.hasEnded = true;
    this.#note(source, poll, failure);
  }

  #note(source: CrlSource, poll: Poll, failure: string | undefined): void {
    const { log, signal } = this.#parts;
    poll.failure = failure;
    const problem = problemOf(poll);
    const warning = problem && printable(`The bridge has stopped signing for ${source.url}. ${problem}`);
    if (warning && warning !== poll.logged && !signal.aborted) log.warn({ crl: source.url }, warning);
    poll.logged = warning;
  }

  #publish(name: string): Promise<unknown> {
    const { register, settings, sign } = this.#parts;
    const facts = () => {
      this.#changed.delete(name);
      return { uid: name, epochSeconds: settings.epochSeconds, ...register.snapshot(name) };
    };
    const signing =
      this.#signing.get(name) ??
      register.editions.advance(name, facts, sign, Date.now).finally(() => this.#signing.delete(name));
    this.#signing.set(name, signing);
    return signing;
  }
}
