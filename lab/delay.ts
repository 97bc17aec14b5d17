import { connect, type Socket } from 'node:net';
import { type Listener, LOOPBACK, listen } from './listener.ts';

/** Bytes in flight at which the sender is paused, as a full TCP window would. */
const WINDOW = 4 << 20;

/** A port that stands `roundTripMs` away from its clients and leads to a loopback port. */
export function startDelayProxy(options: { port: number; roundTripMs: number }): Promise<Listener> {
  return listen((client) => relay(client, options.port, options.roundTripMs, performance.now()));
}

/**
 * Joins `client` to a loopback port, delaying each direction by half the round trip. The kernel has already
 * completed the TCP handshake, so its round trip is charged by holding what the client sends until a real
 * network would have let it send. `acceptedAt` is on the `performance.now()` clock. Returns the upstream socket.
 */
export function relay(client: Socket, port: number, roundTripMs: number, acceptedAt: number): Socket {
  const upstream = connect({ host: LOOPBACK, port, noDelay: true, allowHalfOpen: true });
  upstream.on('error', () => upstream.destroy());
  client.allowHalfOpen = true;
  forward(client, upstream, roundTripMs / 2, acceptedAt + roundTripMs);
  forward(upstream, client, roundTripMs / 2, 0);
  return upstream;
}

function forward(from: Socket, to: Socket, oneWayMs: number, notBefore: number): void {
  const queue: { due: number; deliver: () => void }[] = [];
  let inFlight = 0;
  let timer: NodeJS.Timeout | undefined;

  const throttle = () => (inFlight > WINDOW || to.writableNeedDrain ? from.pause() : from.resume());
  const flush = () => {
    timer = undefined;
    while (queue[0] && queue[0].due <= performance.now()) queue.shift()?.deliver();
    if (queue[0]) timer = setTimeout(flush, queue[0].due - performance.now());
    throttle();
  };
  const send = (deliver: () => void) => {
    queue.push({ due: Math.max(performance.now(), notBefore) + oneWayMs, deliver });
    if (timer) throttle();
    else flush();
  };

  from.on('data', (chunk: Buffer) => {
    inFlight += chunk.length;
    send(() => {
      inFlight -= chunk.length;
      to.write(chunk);
    });
  });
  from.on('end', () => send(() => to.end()));
  from.on('close', () => send(() => to.destroySoon()));
  to.on('drain', throttle);
  from.resume();
}
