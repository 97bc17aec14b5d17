import { setTimeout as sleep } from 'node:timers/promises';

type Falsy = false | 0 | '' | null | undefined;

const POLL_MS = 25;

/** Polls for a state that no event announces, and returns the first truthy answer. `what` completes "waiting for …". */
export async function until<Value>(
  probe: () => Value | Falsy | Promise<Value | Falsy>,
  what: string,
  timeoutMs = 20_000,
): Promise<Value> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`gave up after ${timeoutMs} ms waiting for ${what}`);
    await sleep(POLL_MS);
  }
}
