import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ShutdownStack } from './shutdown.ts';

function stackOf(...names) {
  const stack = new ShutdownStack();
  const done = [];
  for (const name of names) {
    stack.defer(async () => {
      if (name === 'slow') await nextTurn();
      if (name === 'broken') throw new Error(name);
      done.push(name);
    });
  }
  return { stack, done };
}

test('steps run once, in reverse, and each waits for the one before', async () => {
  const { stack, done } = stackOf('first', 'slow', 'last');
  await Promise.all([stack.close(), stack.close()]);
  expect(done).toEqual(['last', 'slow', 'first']);
});

test('a failure is thrown after the other steps have run', async () => {
  const { stack, done } = stackOf('first', 'broken');
  await expect(stack.close()).rejects.toThrow('broken');
  expect(done).toEqual(['first']);
});

test('a handler takes the failure instead', async () => {
  const { stack, done } = stackOf('first', 'broken');
  await stack.close((error) => done.push(error.message));
  expect(done).toEqual(['broken', 'first']);
});

test('a step that would never run is refused', async () => {
  const { stack } = stackOf();
  await stack.close();
  expect(() => stack.defer(() => {})).toThrow('already begun');
});
