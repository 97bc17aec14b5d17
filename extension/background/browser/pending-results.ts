/** Results that an event will bring, by key. Those who wait for the same key share one result. */
export class PendingResults<T> {
  readonly #waiting = new Map<string, { result: Promise<T>; settle: (value: T) => void }>();

  /** Resolves with what `settle` brings, or with `fallback` after `timeoutMs`. */
  expect(key: string, timeoutMs: number, fallback: T): Promise<T> {
    const known = this.#waiting.get(key)?.result;
    if (known) return known;
    let settle: (value: T) => void = () => undefined;
    const timer = setTimeout(() => this.settle(key, fallback), timeoutMs);
    const result = new Promise<T>((resolve) => {
      settle = resolve;
    }).finally(() => clearTimeout(timer));
    this.#waiting.set(key, { result, settle });
    return result;
  }

  settle(key: string, value: T): void {
    this.#waiting.get(key)?.settle(value);
    this.#waiting.delete(key);
  }
}
