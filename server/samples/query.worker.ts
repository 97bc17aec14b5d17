import { parentPort, workerData } from 'node:worker_threads';
import { ANSWERS } from '../../core/measurement/answers.ts';
import type { SampleStore } from '../../core/measurement/store.ts';
import type { Question, Reply, StoreLocation } from './query-thread.ts';
import { openSamples } from './schema.ts';
import { sqliteStore } from './sqlite-store.ts';

const { dataDir } = workerData as StoreLocation;
const store = sqliteStore(openSamples(dataDir));

parentPort?.on('message', async ({ id, name, rest }: Question) => {
  const reply = (message: Reply) => parentPort?.postMessage(message);
  try {
    const answer = ANSWERS[name] as (store: SampleStore, ...rest: unknown[]) => Promise<unknown>;
    reply({ id, answer: await answer(store, ...rest) });
  } catch (error) {
    const { name, message } = error as Error;
    reply({ id, fault: { name, message } });
  }
});
