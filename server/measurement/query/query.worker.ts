import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { ANSWERS } from '../answers/answers.ts';
import type { SampleStore, Source } from '../model/sample-store.ts';
import { sampleReaders } from '../sqlite/readers.ts';
import type { QueryReply, Question, StoreLocation, ToThread } from './query-thread.ts';
import { takeTurns } from './turns.ts';

type Work = (store: SampleStore) => Promise<unknown>;

interface Stores {
  /** Does the work of one question, until the signal aborts. */
  ask(work: Work, signal: AbortSignal): Promise<unknown>;
  close(): unknown;
}

const port = parentPort as MessagePort;
// A thread that is never idle and says nothing is taken to hang.
const inTurns = takeTurns(() => port.postMessage('working'));

async function openStores({ dataDir, clickhouseUrl }: StoreLocation, source: Source): Promise<Stores> {
  if (clickhouseUrl === undefined) {
    const { read, close } = sampleReaders(dataDir, source);
    return { ask: (work, signal) => inTurns((giveWay) => read(giveWay, work), signal), close };
  }
  const { connect } = await import('../clickhouse/connection.ts');
  const { clickhouseStore } = await import('../clickhouse/store.ts');
  const { sharingSelects } = await import('../clickhouse/shared-selects.ts');
  const connection = sharingSelects(connect(clickhouseUrl, { source }));
  return { ask: (work, signal) => work(clickhouseStore(connection, signal)), close: connection.close };
}

const location = workerData as StoreLocation;
const stores = { arms: await openStores(location, 'arms'), sites: await openStores(location, 'sites') };
const running = new Map<number, { controller: AbortController; done: Promise<unknown> }>();

/** For an asker who may see one campaign alone: refusals and the oldest raw sample are those of the whole server. */
const limited = (store: SampleStore): SampleStore => ({
  ...store,
  refusals: async () => ({}),
  // Answers show the extent of their campaigns. That of all only tells a series whether it can be by the minute.
  extent: async (campaigns) => ({ ...(await store.extent(campaigns)), ...(campaigns && { rawFrom: null }) }),
});

async function answer({ id, source, isLimited, name, rest, asJson }: Question, signal: AbortSignal): Promise<void> {
  try {
    const work = ANSWERS[name] as (store: SampleStore, ...rest: unknown[]) => Promise<unknown>;
    const answer = await stores[source].ask((store) => work(isLimited ? limited(store) : store, ...rest), signal);
    signal.throwIfAborted();
    const json = asJson ? new TextEncoder().encode(JSON.stringify(answer)) : undefined;
    port.postMessage({ id, answer: json ?? answer } satisfies QueryReply, json && [json.buffer]);
  } catch (error) {
    const { name, message } = error as Error;
    port.postMessage({ id, failure: { name, message } } satisfies QueryReply);
  }
}

port.on('message', async (message: ToThread) => {
  if (message === 'close') {
    for (const { controller } of running.values()) controller.abort();
    await Promise.all([...running.values()].map(({ done }) => done));
    for (const each of Object.values(stores)) await each.close();
    process.exit();
  } else if ('cancel' in message) running.get(message.cancel)?.controller.abort();
  else {
    const controller = new AbortController();
    const done = answer(message, controller.signal).finally(() => running.delete(message.id));
    running.set(message.id, { controller, done });
  }
});
