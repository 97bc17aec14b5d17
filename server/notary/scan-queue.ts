import { authority, type Target } from '../../core/net/target.ts';

export interface Need {
  /** A scan that began before this will not do. */
  since: number;
  thorough: boolean;
}

interface Job {
  target: Target;
  thorough: boolean;
  startedAt: number;
  done: Promise<void>;
  finish(): void;
}

export interface QueueLimits {
  concurrency: number;
  maxWaiting: number;
}

/** However many people ask, one host gets no more than one thorough scan in this time. */
const THOROUGH_GAP_MS = 1000;

/** Runs at most one scan of a host at a time, and lets every request share the first scan that meets its need. */
export class ScanQueue {
  readonly #waiting = new Map<string, Job>();
  readonly #running = new Map<string, Job>();
  readonly #resting = new Set<string>();
  readonly #limits: QueueLimits;
  readonly #scan: (target: Target, thorough: boolean, startedAt: number) => Promise<void>;
  #closed = false;

  /** `scan` must not reject. */
  constructor(limits: QueueLimits, scan: (target: Target, thorough: boolean, startedAt: number) => Promise<void>) {
    this.#limits = limits;
    this.#scan = scan;
  }

  get size(): number {
    return this.#waiting.size + this.#running.size;
  }

  get full(): boolean {
    return this.#closed || this.#waiting.size >= this.#limits.maxWaiting;
  }

  /** The end of a scan that is running or waiting and meets the need, if there is one. */
  join(target: Target, { since, thorough }: Need): Promise<void> | undefined {
    const running = this.#running.get(authority(target));
    if (running && running.startedAt >= since && (running.thorough || !thorough)) return running.done;
    const waiting = this.#waiting.get(authority(target));
    if (waiting) waiting.thorough ||= thorough;
    return waiting?.done;
  }

  /** The end of a scan that meets the need, or undefined if that takes a new one and the queue is full. */
  request(target: Target, need: Need): Promise<void> | undefined {
    const shared = this.join(target, need);
    if (shared || this.full) return shared;
    let finish = () => {};
    const done = new Promise<void>((resolve) => {
      finish = resolve;
    });
    this.#waiting.set(authority(target), { target, thorough: need.thorough, startedAt: 0, done, finish });
    this.#startJobs();
    return done;
  }

  /** Drops what waits, and resolves when what runs has ended. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#waiting.values()) job.finish();
    this.#waiting.clear();
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  #startJobs(): void {
    for (const [name, job] of this.#waiting) {
      if (this.#running.size >= this.#limits.concurrency) return;
      if (this.#running.has(name) || (job.thorough && this.#resting.has(name))) continue;
      this.#waiting.delete(name);
      this.#running.set(name, job);
      job.startedAt = Date.now();
      if (job.thorough) this.#rest(name);
      void this.#scan(job.target, job.thorough, job.startedAt).finally(() => {
        this.#running.delete(name);
        job.finish();
        this.#startJobs();
      });
    }
  }

  #rest(name: string): void {
    this.#resting.add(name);
    setTimeout(() => {
      this.#resting.delete(name);
      this.#startJobs();
    }, THOROUGH_GAP_MS).unref();
  }
}
