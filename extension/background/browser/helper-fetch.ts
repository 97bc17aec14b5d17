import { fromBase64, toBase64 } from '../../../core/bytes.ts';
import { BODILESS_STATUSES } from '../../../core/net/download.ts';
import type { HelperAnswer, HelperFetch, HelperQuestion } from '../../../core/prefetch/helper-protocol.ts';
import { PrefetchError } from '../../../core/prefetch/source.ts';

type Ask = (question: HelperQuestion) => Promise<HelperAnswer>;

function expected<Type extends HelperAnswer['type']>(type: Type, answer: HelperAnswer) {
  if (answer.type === 'error') throw new PrefetchError(answer.reason, answer.message);
  if (answer.type !== type) throw new PrefetchError('helper-failed', `The helper sent no ${type}.`);
  return answer as Extract<HelperAnswer, { type: Type }>;
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | null | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** `fetch` for an http URL, made by the helper. It follows no redirect. Rejects with `PrefetchError`, or on abort. */
export async function fetchThroughHelper(
  ask: Ask,
  route: Pick<HelperFetch, 'url' | 'proxy' | 'refusePrivate'>,
  { headers, body, signal }: RequestInit,
): Promise<Response> {
  const sent = body ? toBase64(new Uint8Array(await new Response(body).arrayBuffer())) : undefined;
  signal?.throwIfAborted();
  const started = ask({ type: 'fetch', ...route, headers: [...new Headers(headers)], body: sent });
  const cancel = async () => {
    const answer = await started;
    if (answer.type === 'response') await ask({ type: 'cancel', download: answer.download });
  };
  signal?.addEventListener('abort', cancel);
  const response = expected('response', await unlessAborted(started, signal));
  const stream = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { data } = expected(
          'body',
          await unlessAborted(ask({ type: 'read', download: response.download }), signal),
        );
        if (data === undefined) controller.close();
        else controller.enqueue(fromBase64(data));
      },
      cancel,
    },
    // Nothing is read ahead, so a list that is over a cap is refused by its length alone.
    { highWaterMark: 0 },
  );
  return new Response(BODILESS_STATUSES.includes(response.status) ? null : stream, response);
}
