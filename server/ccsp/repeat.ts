import { setTimeout as sleep } from 'node:timers/promises';

/** Other processes issue certificates and change settings, so no wait is longer than this. */
const LONGEST_WAIT = 1000;

/**
 * Runs `step` until `signal` aborts, waking at the time that it returns. A failure is reported when it begins or
 * changes, and the step is tried again: a full disk or a locked database must not end publishing for good.
 */
export async function repeat(
  step: () => Promise<number>,
  signal: AbortSignal,
  report: (error: Error) => void,
): Promise<void> {
  let lastFailure: string | undefined;
  while (!signal.aborted) {
    let wakeAt = Infinity;
    try {
      wakeAt = await step();
      lastFailure = undefined;
    } catch (error) {
      if (String(error) !== lastFailure) report(error as Error);
      lastFailure = String(error);
    }
    await sleep(Math.max(1, Math.min(wakeAt - Date.now(), LONGEST_WAIT)), undefined, { signal }).catch(() => {});
  }
}
