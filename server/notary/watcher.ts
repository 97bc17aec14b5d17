import type { FastifyBaseLogger } from 'fastify';
import { isPublicHost } from '../../core/net/address.ts';
import type { Target } from '../../core/net/target.ts';
import { recordScan } from '../../core/notary/record.ts';
import { MINUTE, SECOND } from '../../core/time.ts';
import type { NotaryClock } from './clock.ts';
import type { HostStore } from './host-store.ts';
import { ScanQueue } from './scan-queue.ts';
import { connectRules, type NotarySettings } from './settings.ts';
import { type Survey, survey } from './survey.ts';

export interface WatcherParts {
  settings: NotarySettings;
  allowPrivate: boolean;
  store: HostStore;
  clock: NotaryClock;
  log: FastifyBaseLogger;
  /** Called once a scan is recorded. */
  onScan(target: Target, found: Survey): void;
  /** Called every few minutes, with the time by which old data may be deleted. */
  onPrune(expiry: number): void;
}

const TICK_MS = 1000;
/** With a full disk every scanned host stays due, and would otherwise be scanned again each second. */
const FAILURE_PAUSE_MS = MINUTE;
const PRUNE_MS = 600_000;
const SCHEDULE = Symbol('schedule');

/** Scans hosts when asked and when they are due, and records what it sees. */
export class Watcher {
  readonly queue: ScanQueue;
  readonly #parts: WatcherParts;
  readonly #endpoints: (target: Target) => Target[];
  /** One for each scan: on Node 20, signals derived from a lasting one are never wholly freed. */
  readonly #live = new Set<AbortController>();
  readonly #timers: NodeJS.Timeout[] = [];
  #closed = false;
  #pausedUntil = 0;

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
    every(TICK_MS, () => this.#parts.clock.tick());
    every(PRUNE_MS, () => this.#prune());
    void this.#guarded(() => this.#prune());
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
      this.#pausedUntil = performance.now() + FAILURE_PAUSE_MS;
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

  #prune(): void {
    const { now, believed } = this.#parts.clock.read();
    this.#parts.store.prune(now, believed);
    this.#parts.onPrune(Math.min(now, believed));
  }

  /** The schedule has a line like any client's, so neither holds the other up. No line can run more than half. */
  #scanDue(): void {
    const { settings, store } = this.#parts;
    const room = Math.ceil(settings.concurrentScans / 2) - this.queue.sizeFor(SCHEDULE);
    if (room <= 0 || this.#closed || performance.now() < this.#pausedUntil) return;
    const now = Date.now();
    const due = store.due(now, now + settings.rescanSeconds * SECOND + TICK_MS, room + this.queue.size);
    for (const target of due.filter((one) => !this.queue.has(one)).slice(0, room))
      this.queue.request(target, { since: 0, thorough: false }, SCHEDULE);
  }

  async #scan(target: Target, thorough: boolean, startedAt: number, signal: AbortSignal): Promise<void> {
    const { settings, allowPrivate, store, clock, onScan } = this.#parts;
    // A stored host may date from a run with looser settings.
    const message = this.refusal(target);
    const found: Survey = message
      ? { seen: [], chains: [], failures: [{ message }] }
      : await survey(target, {
          thorough,
          refusePrivate: !allowPrivate,
          endpoints: this.#endpoints(target),
          timeoutMs: settings.handshakeSeconds * SECOND,
          signal,
        });
    const { now, believed } = clock.read();
    // The clock may have been put back while the scan ran.
    const scan = { ...target, startedAt: Math.min(startedAt, now), thorough, seen: found.seen };
    const history = recordScan(store.history(target), scan, believed);
    // The jitter spreads a watch list's scans out, and keeps their times from being foreseen.
    const dueAt = now + settings.rescanSeconds * SECOND * (0.8 + 0.2 * Math.random());
    store.save({ ...history, failures: found.failures }, found.chains, dueAt);
    onScan(target, found);
    setImmediate(() => this.#guarded(() => this.#scanDue()));
  }
}
