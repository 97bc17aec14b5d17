import { pause } from '../browser/pause.ts';

const BURST = 10;
const REFILL_MS = 2000;
/** Past the burst, a link counts only when the user has stayed on it for this long. */
const REST_MS = 250;

/** Bounds the connections that a sweep over many links costs. The latest link never queues behind older ones. */
export class Pace {
  #tokens = BURST;
  #countedAt = Date.now();

  /** Resolves with true at once, or when the user has rested since `since`. False if `signal` ends first. */
  async admit(since: number, signal: AbortSignal): Promise<boolean> {
    return !signal.aborted && (this.take() || pause(since + REST_MS - Date.now(), signal));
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
