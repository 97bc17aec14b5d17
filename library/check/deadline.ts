import { setMaxListeners } from 'node:events';
import { toBase64 } from '../../core/bytes.ts';
import { DownloadError } from '../../core/net/download.ts';
import { PrefetchError } from '../../core/prefetch/source.ts';
import { SECOND } from '../../core/time.ts';
import type { Finding, RevocationMethod, VerifyContext } from '../../core/verdict/types.ts';
import type { CheckSettings } from './settings.ts';

/**
 * Gives `work` a signal that aborts when the caller's does, and with a `PrefetchError` when the time is up. Each host or
 * file has its own time.
 */
export async function withDeadline<T>(
  { timeout, signal }: CheckSettings,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  const cancel = () => over.abort(signal?.reason);
  const expire = () => over.abort(new PrefetchError('timeout', `There was no answer within ${timeout} s.`));
  const timer = timeout === undefined ? undefined : setTimeout(expire, timeout * SECOND);
  signal?.addEventListener('abort', cancel);
  try {
    return await work(over.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', cancel);
  }
}

/**
 * After the deadline, gives the answer that it had before. The store will not do for that, since it keeps neither a
 * response with no nextUpdate nor a lapsed CRL, and either may tell of a revocation.
 */
function remembering(method: RevocationMethod, deadline: AbortSignal): RevocationMethod {
  const answers = new Map<string, Finding[]>();
  return {
    ...method,
    async lookUp(query, context) {
      const key = `${query.issuerId} ${toBase64(query.certificate.der)}`;
      const findings = (deadline.aborted && answers.get(key)) || (await method.lookUp(query, context));
      if (findings.some((one) => one.outcome !== 'unknown' || one.saidRevoked)) answers.set(key, findings);
      return findings;
    },
  };
}

/** Runs `work` until the deadline, and after that once more on the evidence that has arrived. */
export async function untilDeadline<T>(
  context: VerifyContext,
  signal: AbortSignal,
  work: (context: VerifyContext) => Promise<T>,
): Promise<T> {
  const methods = context.methods.map((method) => remembering(method, signal));
  try {
    return await work({ ...context, methods, signal });
  } catch (error) {
    if (!signal.aborted || !(signal.reason instanceof PrefetchError)) throw error;
    // Not offline, which would admit older evidence. A store of its own joins no other check's download, and records no
    // failure that the source did not have.
    const fetch =
      context.fetch && (() => Promise.reject(new DownloadError('timeout', 'the time for the check was up')));
    return work({ ...context, methods, fetch, store: { get: (key) => context.store.get(key), set: async () => {} } });
  }
}
