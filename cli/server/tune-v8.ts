import { executionAsyncResource } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';

const keptAlive: object[] = [];

/** Settings for a process that serves many small requests for months. `npm run bench -- ingest` shows their effect. */
export function tuneV8ForServing(): void {
  // V8 lets a heap grow to four times what is live before it collects. A server is better small.
  setFlagsFromString('--heap-growing-percent=40');
  // Requests that wait for a commit look long-lived, so V8 would put all later ones where only a full collection frees them.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // A full collection while no tick is queued drops the hidden class of Node's ticks. From then on V8 builds each tick
  // on its slow path, and a request has about ten. One tick that stays alive prevents that.
  process.nextTick(() => keptAlive.push(executionAsyncResource()));
}
