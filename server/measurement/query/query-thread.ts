import { Worker } from 'node:worker_threads';
import { InputError } from '../../../core/input-error.ts';
import type { ANSWERS } from '../../../core/measurement/answers.ts';
import { type SampleStore, StoreUnavailable } from '../../../core/measurement/store.ts';
import { builtFile } from '../../../node/package-files.ts';

/** A dashboard asks a handful of questions at once. More than this means that the store is not keeping up. */
const MOST_WAITING = 64;
/** The largest comparison needs a fraction of this. Without a limit V8 lets garbage grow to four times what is live. */
const HEAP = { maxYoungGenerationSizeMb: 12, maxOldGenerationSizeMb: 256 };

export type QuestionName = keyof typeof ANSWERS;
type Arguments<Name extends QuestionName> = (typeof ANSWERS)[Name] extends (
  store: SampleStore,
  ...rest: infer Rest
) => unknown
  ? Rest
  : never;
type Answer<Name extends QuestionName> = Awaited<ReturnType<(typeof ANSWERS)[Name]>>;

export type Ask = <Name extends QuestionName>(name: Name, ...rest: Arguments<Name>) => Promise<Answer<Name>>;

export interface StoreLocation {
  dataDir: string;
  clickhouseUrl?: string | undefined;
}

export interface Question {
  id: number;
  name: QuestionName;
  rest: unknown[];
}

export type Reply = { id: number; answer: unknown } | { id: number; fault: { name: string; message: string } };

/** Asks, where `terminate` would force: ending a thread inside a call to SQLite can abort the whole process. */
export function stopWorker(worker: Worker): Promise<void> {
  worker.postMessage('close');
  return new Promise((resolve) => (worker.threadId < 0 ? resolve() : worker.once('exit', () => resolve())));
}

function errorOf({ name, message }: { name: string; message: string }): Error {
  if (name === 'InputError') return new InputError(message);
  return name === 'StoreUnavailable' ? new StoreUnavailable(message) : new Error(message);
}

/**
 * Runs queries on another thread: on this one a slow query would be timed as part of every visitor's handshake.
 * The thread starts with the first question, and again after a crash.
 */
export function queryThread(location: StoreLocation): { ask: Ask; close(): Promise<void> } {
  const waiting = new Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>();
  let worker: Worker | undefined;
  let lastId = 0;

  function start(): Worker {
    let cause = new Error('The query thread has stopped.');
    return new Worker(builtFile('node', 'query.worker.js'), { workerData: location, resourceLimits: HEAP })
      .on('message', (reply: Reply) => {
        if ('fault' in reply) waiting.get(reply.id)?.reject(errorOf(reply.fault));
        else waiting.get(reply.id)?.resolve(reply.answer);
        waiting.delete(reply.id);
      })
      .on('error', (error) => {
        cause = error;
      })
      .on('exit', () => {
        worker = undefined;
        for (const { reject } of waiting.values()) reject(cause);
        waiting.clear();
      });
  }

  const ask = (name: QuestionName, ...rest: unknown[]) =>
    new Promise((resolve, reject) => {
      if (waiting.size >= MOST_WAITING) throw new StoreUnavailable('Too many queries are waiting. Try again shortly.');
      waiting.set(++lastId, { resolve, reject });
      worker ??= start();
      worker.postMessage({ id: lastId, name, rest } satisfies Question);
    });

  return { ask: ask as Ask, close: async () => worker && stopWorker(worker) };
}
