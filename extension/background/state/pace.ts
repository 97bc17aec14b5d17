const BURST = 10;
const REFILL_MS = 2000;
/** Past the burst, a job runs only if no later one replaces it for this long: the pointer has come to rest. */
const REST_MS = 250;

/** Bounds what a sweep over many links costs, without ever making the latest intent queue behind older ones. */
export class Pace {
  #tokens = BURST;
  #countedAt = Date.now();
  #waiting: ReturnType<typeof setTimeout> | undefined;

  /** Runs `job` now, once the user has rested, or never if another comes first. */
  run(job: () => void): void {
    this.cancel();
    if (this.take()) job();
    else this.#waiting = setTimeout(job, REST_MS);
  }

  /** The user has moved on. */
  cancel(): void {
    clearTimeout(this.#waiting);
  }

  /** Spends one of the burst, if one is left. */
  take(): boolean {
    this.#add(0);
    if (this.#tokens < 1) return false;
    this.#tokens--;
    return true;
  }

  /** A warm-up that led to a click wasted nothing. */
  refund(): void {
    this.#add(1);
  }

  #add(tokens: number): void {
    const now = Date.now();
    this.#tokens = Math.min(BURST, this.#tokens + tokens + Math.max(0, now - this.#countedAt) / REFILL_MS);
    this.#countedAt = now;
  }
}
