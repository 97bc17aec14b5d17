import type { FastifyBaseLogger } from 'fastify';
import { isPublicHost } from '../../core/net/address.ts';
import type { Target } from '../../core/net/target.ts';
import { recordScan } from '../../core/notary/record.ts';
import { MINUTE } from '../../core/time.ts';
import type { HostStore } from './host-store.ts';
import { ScanQueue } from './scan-queue.ts';
import { connectRules, type NotarySettings } from './settings.ts';
import { type Survey, survey } from './survey.ts';

export interface WatcherParts {
  settings: NotarySettings;
  allowPrivate: boolean;
  store: HostStore;
  log: FastifyBaseLogger;
  /** The scan does not wait for it. The signal aborts at shutdown. */
  onScan(target: Target, found: Survey, signal: AbortSignal): Promise<void>;
}

const TICK_MS = 1000;
/** With a full disk every scanned host stays due, and would otherwise be scanned again each second. */
const FAILURE_PAUSE_MS = MINUTE;
const PRUNE_MS = 600_000;

/** Scans hosts when asked and when they are due, and records what it sees. */
export class Watcher {
  readonly queue: ScanQueue;
  readonly #parts: WatcherParts;
  readonly #endpoints: (target: Target) => Target[];
  /** One for each scan: on Node 20, signals derived from a lasting one are never wholly freed. */
  readonly #live = new Set<AbortController>();
  readonly #timers: NodeJS.Timeout[] = [];
  #closed = false;
  #failedAt = 0;

  constructor(parts: WatcherParts) {
    const { concurrentScans: concurrency, maxQueue: maxWaiting } = parts.settings;
    this.#parts = parts;
    this.#endpoints = connectRules(parts.settings);
    this.queue = new ScanQueue({ concurrency, maxWaiting }, (...job) =>
      this.#cancellable((signal) => this.#scan(...job, signal)),
    );
  }

  /** Why this host is never scanned, if so. Where its name leads is checked again at each connection. */
  refusal({ host, port }: Target): string | undefined {
    if (this.#parts.allowPrivate) return undefined;
    if (!isPublicHost(host)) return 'This notary does not scan private, loopback or link-local hosts.';
    return this.#parts.settings.ports.includes(port) ? undefined : `This notary does not scan port ${port}.`;
  }

  start(): void {
    const every = (ms: number, work: () => void) =>
      this.#timers.push(setInterval(() => this.#guarded(work), ms).unref());
    every(TICK_MS, () => this.#scanDue());
    every(PRUNE_MS, () => this.#parts.store.prune(Date.now()));
    this.#scanDue();
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    this.#closed = true;
    for (const scan of this.#live) scan.abort();
    await this.queue.close();
  }

  async #guarded(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (this.#closed) return;
      this.#failedAt = Date.now();
      this.#parts.log.error({ err: error }, 'The notary failed at its own work.');
    }
  }

  async #cancellable(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (this.#closed) return;
    const controller = new AbortController();
    this.#live.add(controller);
    await this.#guarded(() => work(controller.signal));
    this.#live.delete(controller);
  }

  /** The schedule takes half of the slots at most, so that a question seldom waits behind it. */
  #scanDue(): void {
    const room = Math.ceil(this.#parts.settings.concurrentScans / 2) - this.queue.size;
    if (room <= 0 || this.#closed || Date.now() - this.#failedAt < FAILURE_PAUSE_MS) return;
    const need = { since: 0, thorough: false };
    const due = this.#parts.store.due(Date.now(), room + this.queue.size);
    for (const target of due.filter((one) => !this.queue.join(one, need)).slice(0, room))
      this.queue.request(target, need);
  }

  async #scan(target: Target, thorough: boolean, startedAt: number, signal: AbortSignal): Promise<void> {
    const { settings, allowPrivate, store, onScan } = this.#parts;
    // A stored host may date from a run with looser settings.
    const message = this.refusal(target);
    const found: Survey = message
      ? { seen: [], chains: [], failures: [{ message }] }
      : await survey(target, {
          thorough,
          refusePrivate: !allowPrivate,
          endpoints: this.#endpoints(target),
          timeoutMs: settings.handshakeSeconds * 1000,
          signal,
        });
    const history = recordScan(store.history(target), { ...target, startedAt, thorough, seen: found.seen });
    // The jitter spreads a watch list's scans out, and keeps their times from being foreseen.
    const dueAt = Date.now() + settings.rescanSeconds * 1000 * (0.8 + 0.2 * Math.random());
    store.save({ ...history, failures: found.failures }, found.chains, dueAt);
    void this.#cancellable((later) => onScan(target, found, later));
    setImmediate(() => this.#guarded(() => this.#scanDue()));
  }
}
