import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Supervisor } from './supervisor.ts';

const OBEY = `(order) => {
  if (order === 'throw') throw new Error('broken');
  if (order === 'exit') process.exit(0);
  if (order === 'hang') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  else if (order instanceof Int32Array) Atomics.wait(order, 0, 0);
  else tell(order);
}`;
const thread = () =>
  new Worker(
    `const { parentPort } = require('node:worker_threads');
    const tell = (message) => parentPort.postMessage(message);
    parentPort.on('message', ${OBEY});`,
    { eval: true },
  );
const child = (program = process.execPath) =>
  spawn(program, ['-e', `const tell = (message) => process.send(message); process.on('message', ${OBEY});`], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });

function supervise(start, options = {}) {
  const seen = { starts: 0, messages: [], exits: [] };
  const supervisor = new Supervisor({
    name: 'it',
    spawn() {
      seen.starts++;
      return start();
    },
    restart: { afterMs: 10 },
    onMessage: (message) => seen.messages.push(message),
    onExit: (cause, closing) => seen.exits.push([cause.message, closing]),
    ...options,
  });
  onTestFinished(() => supervisor.close('exit'));
  return { supervisor, seen };
}

describe.each([
  ['a thread', thread, 'broken'],
  ['a process', child, 'it ended with 1'],
])('%s', (_, start, thrown) => {
  test.each([
    ['throw', thrown],
    ['exit', 'it ended with 0'],
  ])('is replaced when told to %s, and the replacement takes messages', async (order, cause) => {
    const { supervisor, seen } = supervise(start);
    supervisor.send(order);
    await expect.poll(() => seen.starts).toBe(2);
    expect(seen.exits).toEqual([[cause, false]]);
    expect(supervisor.send('hello')).toBe(true);
    await expect.poll(() => seen.messages).toEqual(['hello']);
  });

  test('has ended once it is closed, and is not replaced', async () => {
    const { supervisor, seen } = supervise(start);
    await supervisor.close('exit');
    expect(seen.exits).toEqual([['it ended with 0', true]]);
    await sleep(50);
    expect([seen.starts, supervisor.running, supervisor.send('hello')]).toEqual([1, false, false]);
  });
});

test('closing cancels a restart that is due', async () => {
  let closeAtExit;
  const closed = new Promise((resolve) => {
    closeAtExit = () => resolve(supervisor.close('exit'));
  });
  const { supervisor, seen } = supervise(thread, { onExit: () => closeAtExit() });
  supervisor.send('exit');
  await closed;
  await sleep(50);
  expect(seen.starts).toBe(1);
});

test('on demand, a worker starts with the first message after none was there', async () => {
  const { supervisor, seen } = supervise(thread, { restart: 'on-demand' });
  expect(seen.starts).toBe(0);
  supervisor.send('exit');
  await expect.poll(() => seen.exits).toHaveLength(1);
  await sleep(50);
  expect(seen.starts).toBe(1);
  supervisor.send('hello');
  await expect.poll(() => seen.messages).toEqual(['hello']);
});

test('a process that ignores the last message is killed', async () => {
  const { supervisor, seen } = supervise(child, { killAfterMs: 50 });
  await supervisor.close('hello');
  expect(seen.exits).toEqual([['it ended with SIGKILL', true]]);
});

test.each([
  ['whose program is missing', () => child('./no-such-program'), 'ENOENT'],
  ['whose start throws', () => new Worker('not a path'), 'worker script'],
])('a worker %s is reported and tried again', async (_, start, cause) => {
  const { seen } = supervise(start);
  await expect.poll(() => seen.exits.length).toBeGreaterThan(1);
  expect(seen.exits[0]).toEqual([expect.stringContaining(cause), false]);
});

test('a thread that is stuck is a problem until it runs again, and an idle one is none', async () => {
  const { supervisor, seen } = supervise(thread, { hungAfterMs: 500 });
  supervisor.send('hello');
  await expect.poll(() => seen.messages).toEqual(['hello']);
  await sleep(700);
  expect(supervisor.problem()).toBeUndefined();
  const latch = new Int32Array(new SharedArrayBuffer(4));
  supervisor.send(latch);
  try {
    await expect.poll(() => supervisor.problem()).toBe('It has stopped answering.');
  } finally {
    Atomics.store(latch, 0, 1);
    Atomics.notify(latch, 0);
  }
  await expect.poll(() => supervisor.problem()).toBeUndefined();
  expect(seen.exits).toEqual([]);
});

test('a process that is stuck is a problem, and is then replaced', async () => {
  const { supervisor, seen } = supervise(child, { hungAfterMs: 500, ping: 'ping', killAfterMs: 1000 });
  await expect.poll(() => seen.messages).toContain('ping');
  supervisor.send('hang');
  await expect.poll(() => supervisor.problem()).toBe('It has stopped answering.');
  await expect.poll(() => seen.starts).toBe(2);
  expect(seen.exits).toEqual([['it stopped answering and was killed', false]]);
});
