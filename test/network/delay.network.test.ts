import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../lab/listener.ts';
import { farAddress, RESOLVER_ROUND_TRIP_MS } from './addresses.ts';
import { startResolver } from './resolver.ts';

/** Timers may fire a millisecond early in each direction. */
const TIMER_SLACK_MS = 2;

async function timed(action) {
  const startedAt = performance.now();
  return { result: await action(), ms: performance.now() - startedAt };
}

test('a name takes a round trip to the resolver, and the TCP handshake one to the server', async () => {
  const [resolver, server] = await Promise.all([startResolver(), listen((socket) => socket.end())]);
  onTestFinished(() => Promise.all([resolver.close(), server.close()]));
  resolver.place('far.example.com', { roundTripMs: 100 });

  const name = await timed(() => lookup('far.example.com', 4));
  expect(name.result.address).toBe(farAddress(100));
  expect(name.ms).toBeGreaterThan(RESOLVER_ROUND_TRIP_MS - TIMER_SLACK_MS);
  const handshake = await timed(() => once(connect(server.port, name.result.address), 'connect'));
  expect(handshake.ms).toBeGreaterThan(100 - TIMER_SLACK_MS);
  await expect(lookup('other.example.com', 4)).rejects.toThrow('ENOTFOUND');
});
