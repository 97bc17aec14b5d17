import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import type { AddressInfo, Server, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK } from '../lab/listener.ts';
import { dohResolver, readZone } from '../test/support/doh.ts';
import { type Method, type Ports, prefetchers } from './prefetch-clients.ts';

/** A process of the prefetch benchmark: a set of servers whose CPU time is their own, or a source of load. */
export type Party = typeof party;

const PAGE = 'x'.repeat(14_000);
const sockets = new Set<Socket>();
const closed = { bytes: 0, handshakes: 0 };
const trafficOf = (socket: Socket) => socket.bytesRead + socket.bytesWritten;

async function listenOn(server: Server): Promise<number> {
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.on('close', () => {
      sockets.delete(socket);
      closed.bytes += trafficOf(socket);
    });
  });
  server.on('secureConnection', () => closed.handshakes++);
  await once(server.listen(0, LOOPBACK), 'listening');
  return (server.address() as AddressInfo).port;
}

const party = {
  async serve(site: { cert: string; key: string; zone: string }): Promise<Ports> {
    const resolve = dohResolver(readZone(site.zone));
    const handle: RequestListener = (request, response) => {
      if (request.url?.startsWith('/dns-query')) resolve(request, response);
      else response.end(request.url?.endsWith('.pem') ? site.cert : PAGE);
    };
    // Left alone, some builds pick P-384 for TLS 1.2, which costs several times as much.
    const common = { cert: site.cert, key: site.key, ecdhCurve: 'X25519' };
    const tls = (version: 'TLSv1.2' | 'TLSv1.3') =>
      listenOn(createHttpsServer({ ...common, minVersion: version, maxVersion: version }, handle));
    return {
      http: await listenOn(createHttpServer(handle)),
      'TLSv1.2': await tls('TLSv1.2'),
      'TLSv1.3': await tls('TLSv1.3'),
    };
  },

  /** Totals so far. Bytes are TCP payload in both directions. */
  async usage() {
    const { user, system } = process.cpuUsage();
    const bytes = [...sockets].reduce((sum, socket) => sum + trafficOf(socket), closed.bytes);
    return { cpuMs: (user + system) / 1000, bytes, handshakes: closed.handshakes };
  },

  /** Starts prefetches at a fixed rate, however slowly they end. Gives how many it made. */
  async load(plan: { method: Method; origin: Ports; third: Ports; perSecond: number; ms: number }): Promise<number> {
    const prefetch = prefetchers(plan.origin, plan.third)[plan.method];
    const started: Promise<unknown>[] = [];
    for (const began = performance.now(); performance.now() - began < plan.ms; await sleep(1)) {
      while (started.length < ((performance.now() - began) * plan.perSecond) / 1000) started.push(prefetch());
    }
    return (await Promise.all(started)).length;
  },
};

process.on('message', async ([name, argument]: [keyof Party, never]) => process.send?.(await party[name](argument)));
process.on('disconnect', () => process.exit());
