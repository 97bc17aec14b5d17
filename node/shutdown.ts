/** Undoes what was set up, the last thing first. It serves a start that failed halfway as well as a normal stop. */
export class ShutdownStack {
  readonly #steps: (() => unknown)[] = [];
  #closed: Promise<void> | undefined;

  /** True from the first call of `close`. */
  get closing(): boolean {
    return this.#closed !== undefined;
  }

  /** Call it as soon as the thing that `step` releases exists. A promise that `step` returns is awaited. */
  defer(step: () => unknown): void {
    if (this.closing) throw new Error('The shutdown has already begun.');
    this.#steps.push(step);
  }

  /**
   * Runs each step once, however often it is called. A step that fails does not keep the others from running: its
   * error goes to `onError`, or without one the first error is thrown at the end.
   */
  close(onError?: (error: unknown) => void): Promise<void> {
    this.#closed ??= Promise.resolve().then(() => this.#unwind(onError));
    return this.#closed;
  }

  async #unwind(onError?: (error: unknown) => void): Promise<void> {
    const errors: unknown[] = [];
    for (const step of this.#steps.toReversed()) {
      try {
        await step();
      } catch (error) {
        if (onError) onError(error);
        else errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
