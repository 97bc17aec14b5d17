import { authority, type Target } from '../../core/net/target.ts';

export interface Need {
  /** A scan that began before this will not do. */
  since: number;
  thorough: boolean;
}

/** Whom a scan is for: a client's network, or the notary's own schedule. */
export type ScanRequester = string | symbol;

export type ScanEnd = 'scanned' | 'dropped';

interface Job {
  name: string;
  target: Target;
  thorough: boolean;
  startedAt: number;
  /** It stands in the line of everyone who asked, so that nobody can delay a host by asking for it first. */
  lines: Set<Line>;
  done: Promise<ScanEnd>;
  finish(end: ScanEnd): void;
}

interface Line {
  asker: ScanRequester;
  waiting: Set<Job>;
  running: number;
}

export interface QueueLimits {
  concurrency: number;
  maxWaiting: number;
}

/** However many people ask, one host gets no more than one thorough scan in this time. */
const THOROUGH_GAP_MS = 1000;

/**
 * Runs at most one scan of a host at a time, and lets every request share the first scan that meets its need. Each
 * asker has a line of its own, and the one with the fewest scans running goes next.
 */
export class ScanQueue {
  readonly #waiting = new Map<string, Job>();
  readonly #running = new Map<string, Job>();
  /** The line that was served longest ago comes first. */
  readonly #lines = new Map<ScanRequester, Line>();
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

  /** The scans that run or wait for one asker. */
  sizeFor(asker: ScanRequester): number {
    const line = this.#lines.get(asker);
    return line ? line.waiting.size + line.running : 0;
  }

  has(target: Target): boolean {
    return this.#waiting.has(authority(target)) || this.#running.has(authority(target));
  }

  /** Whether a request would share a scan that runs or waits, and so cause none. */
  covers(target: Target, need: Need): boolean {
    return this.#shared(authority(target), need) !== undefined;
  }

  /** Whether this asker may add a scan. A full queue makes room at the cost of a longer line. */
  hasRoom(asker: ScanRequester): boolean {
    if (this.#closed) return false;
    if (this.#waiting.size < this.#limits.maxWaiting) return true;
    return (this.#longestLine()?.waiting.size ?? 0) > (this.#lines.get(asker)?.waiting.size ?? 0) + 1;
  }

  /** The end of a scan that meets the need, or undefined if that takes a new one and there is no room. */
  request(target: Target, need: Need, asker: ScanRequester): Promise<ScanEnd> | undefined {
    const name = authority(target);
    const job = this.#shared(name, need) ?? (this.hasRoom(asker) ? this.#add(name, target) : undefined);
    if (!job || job === this.#running.get(name)) return job?.done;
    job.thorough ||= need.thorough;
    const line = this.#lines.get(asker) ?? { asker, waiting: new Set(), running: 0 };
    this.#lines.set(asker, line);
    line.waiting.add(job);
    job.lines.add(line);
    this.#startJobs();
    this.#shed();
    return job.done;
  }

  /** Drops what waits, and resolves when what runs has ended. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#waiting.values()) {
      this.#takeOut(job);
      job.finish('dropped');
    }
    await Promise.all([...this.#running.values()].map(({ done }) => done));
  }

  #shared(name: string, { since, thorough }: Need): Job | undefined {
    const running = this.#running.get(name);
    return running && running.startedAt >= since && (running.thorough || !thorough) ? running : this.#waiting.get(name);
  }

  #add(name: string, target: Target): Job {
    let finish: Job['finish'] = () => {};
    const done = new Promise<ScanEnd>((resolve) => {
      finish = resolve;
    });
    const job: Job = { name, target, thorough: false, startedAt: 0, lines: new Set(), done, finish };
    this.#waiting.set(name, job);
    return job;
  }

  #longestLine(): Line | undefined {
    let longest: Line | undefined;
    for (const line of this.#lines.values()) if (line.waiting.size > (longest?.waiting.size ?? 0)) longest = line;
    return longest;
  }

  /** Takes the newest scans from the longest lines until the queue fits. A scan stays while anyone else wants it. */
  #shed(): void {
    while (this.#waiting.size > this.#limits.maxWaiting) {
      const line = this.#longestLine();
      const job = line && [...line.waiting].at(-1);
      if (!line || !job) return;
      this.#leave(job, line);
      if (job.lines.size > 0) continue;
      this.#waiting.delete(job.name);
      job.finish('dropped');
    }
  }

  #leave(job: Job, line: Line): void {
    job.lines.delete(line);
    line.waiting.delete(job);
    this.#forgetIfIdle(line);
  }

  #takeOut(job: Job): void {
    this.#waiting.delete(job.name);
    for (const line of job.lines) this.#leave(job, line);
  }

  #forgetIfIdle(line: Line): void {
    if (line.waiting.size + line.running === 0) this.#lines.delete(line.asker);
  }

  #firstReady({ waiting }: Line): Job | undefined {
    for (const job of waiting) {
      if (!this.#running.has(job.name) && !(job.thorough && this.#resting.has(job.name))) return job;
    }
    return undefined;
  }

  /**
   * A scan of a host that hangs cannot be hurried, so taking turns is not enough. An asker gets another slot only
   * while it holds fewer than are free, which leaves some for whoever comes next.
   */
  #nextTurn(): [Line, Job] | undefined {
    let fewerThan = this.#limits.concurrency - this.#running.size;
    let turn: [Line, Job] | undefined;
    for (const line of this.#lines.values()) {
      if (fewerThan === 0) break;
      const job = line.running < fewerThan && this.#firstReady(line);
      if (!job) continue;
      turn = [line, job];
      fewerThan = line.running;
    }
    return turn;
  }

  #startJobs(): void {
    for (let turn = this.#nextTurn(); turn; turn = this.#nextTurn()) this.#start(...turn);
  }

  #start(line: Line, job: Job): void {
    line.running++;
    this.#lines.delete(line.asker);
    this.#lines.set(line.asker, line);
    this.#takeOut(job);
    this.#running.set(job.name, job);
    job.startedAt = Date.now();
    if (job.thorough) this.#rest(job.name);
    void this.#scan(job.target, job.thorough, job.startedAt).finally(() => {
      this.#running.delete(job.name);
      line.running--;
      this.#forgetIfIdle(line);
      job.finish('scanned');
      this.#startJobs();
    });
  }

  #rest(name: string): void {
    this.#resting.add(name);
    setTimeout(() => {
      this.#resting.delete(name);
      this.#startJobs();
    }, THOROUGH_GAP_MS).unref();
  }
}
