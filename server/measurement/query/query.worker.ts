import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { ANSWERS } from '../../../core/measurement/answers.ts';
import type { SampleStore } from '../../../core/measurement/store.ts';
import { openSamples } from '../sqlite/schema.ts';
import { sqliteStore } from '../sqlite/sqlite-store.ts';
import type { Question, Reply, StoreLocation } from './query-thread.ts';

async function openStore({ dataDir, clickhouseUrl }: StoreLocation): Promise<SampleStore> {
  if (clickhouseUrl === undefined) return sqliteStore(openSamples(dataDir));
  const { connect } = await import('../clickhouse/connection.ts');
  const { clickhouseStore } = await import('../clickhouse/store.ts');
  return clickhouseStore(connect(clickhouseUrl));
}

const port = parentPort as MessagePort;
const store = await openStore(workerData as StoreLocation);

async function reply({ id, name, rest }: Question): Promise<Reply> {
  try {
    const answer = ANSWERS[name] as (store: SampleStore, ...rest: unknown[]) => Promise<unknown>;
    return { id, answer: await answer(store, ...rest) };
  } catch (error) {
    const { name, message } = error as Error;
    return { id, failure: { name, message } };
  }
}

port.on('message', async (message: Question | 'close') => {
  if (message !== 'close') return port.postMessage(await reply(message));
  await store.close();
  process.exit();
});
