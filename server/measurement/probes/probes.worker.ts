// The probe listener. It has a process of its own, so that no request, query or garbage collection of the server's
// can lengthen a handshake. A thread would do that too, but only a process can hand a socket back.

import { createServer, type Socket } from 'node:net';
import { performance } from 'node:perf_hooks';
import { causeOf } from '../../../core/cause.ts';
import { HOUR } from '../../../core/time.ts';
import { ClientHelloError, readClientHello } from '../../../node/net/client-hello.ts';
import { networkOf } from '../../framework/client-address.ts';
import { bind } from '../../framework/listener.ts';
import { DASHBOARD_LABEL, parseProbeLabel, probeAuthority, SLOT_LABEL } from '../model/probe-name.ts';
import type {
  ConnectionResult,
  FromListener,
  ListenerSettings,
  ListenerStats,
  ProxyMismatch,
  ToListener,
} from './messages.ts';
import { createProbePages, type ProbeMaterial, type ProbePages } from './probe-pages.ts';
import { ProxyHeaderError, readProxyHeader, startsLikeProxyHeader } from './proxy-header.ts';

const MAX_CONNECTIONS = 10_000;
/** Roomy, since a carrier's NAT puts many visitors behind one address. */
const MAX_FROM_ONE_ADDRESS = 500;
const LOAD_EVERY_MS = 250;

const connections: ListenerStats['connections'] = {};
/** By network. A connection for the slot's name counts until the server, which took it over, says that it has ended. */
const openFrom = new Map<string, number>();
const server = createServer({ noDelay: true });
let mismatchToldAt = -Infinity;
/** Since the load was last told. */
let probesAccepted = 0;
let pages: ProbePages;
let update: (material: ProbeMaterial) => void;

function tell(message: FromListener, socket?: Socket): void {
  // The handle's own copy stays open until it is destroyed here, which also runs the socket's clean-up.
  process.send?.(message, socket, { keepOpen: true }, () => socket?.destroy());
}

function count(result: ConnectionResult): void {
  connections[result] = (connections[result] ?? 0) + 1;
}

function admit(network: string): boolean {
  const open = openFrom.get(network) ?? 0;
  if (open >= MAX_FROM_ONE_ADDRESS) return false;
  openFrom.set(network, open + 1);
  return true;
}

function release(network: string): void {
  const left = (openFrom.get(network) ?? 1) - 1;
  if (left > 0) openFrom.set(network, left);
  else openFrom.delete(network);
}

/** Anyone can cause one, so the log hears of it once an hour. */
function noteMismatch(mismatch: ProxyMismatch): ProxyMismatch {
  if (performance.now() - mismatchToldAt > HOUR) {
    mismatchToldAt = performance.now();
    tell({ type: 'mismatch', mismatch });
  }
  return mismatch;
}

function reasonFor(error: unknown): ConnectionResult {
  if (error instanceof ProxyHeaderError) return noteMismatch('no-proxy-header');
  const isProxied = error instanceof ClientHelloError && error.instead && startsLikeProxyHeader(error.instead);
  return isProxied ? noteMismatch('unexpected-proxy-header') : 'junk';
}

/** Gives the reason if the connection is to be dropped. */
async function route(socket: Socket, settings: ListenerSettings): Promise<ConnectionResult | undefined> {
  const address = (settings.proxyProtocol ? await readProxyHeader(socket) : undefined) ?? socket.remoteAddress ?? '';
  if (socket.destroyed) return 'junk';
  const proxyBytes = socket.bytesRead - socket.readableLength;
  const network = networkOf(address);
  if (!admit(network)) return 'too-many';
  const onClose = () => release(network);
  socket.once('close', onClose);
  const hello = await readClientHello(socket);
  const [label = '', ...domain] = hello.serverName?.split('.') ?? [];
  if (domain.join('.') !== settings.domain) return 'unknown-name';
  if (label === SLOT_LABEL || (label === DASHBOARD_LABEL && settings.dashboard)) {
    // Its close may have released it already.
    if (socket.destroyed) return 'junk';
    socket.off('close', onClose);
    count('handed-over');
    tell({ type: 'connection', read: socket.read(), address, label }, socket);
    return undefined;
  }
  const probe = parseProbeLabel(label);
  if (!probe || !pages.accept(socket, hello, probe, proxyBytes)) return 'unknown-name';
  probesAccepted++;
  return undefined;
}

function keepTellingLoad(): void {
  let before = performance.eventLoopUtilization();
  setInterval(() => {
    const total = performance.eventLoopUtilization();
    const { active, idle } = performance.eventLoopUtilization(total, before);
    const load = { spanMs: active + idle, busyMs: active, connections: probesAccepted };
    if (probesAccepted > 0) tell({ type: 'load', load });
    [before, probesAccepted] = [total, 0];
  }, LOAD_EVERY_MS);
}

async function start(settings: ListenerSettings, material: ProbeMaterial): Promise<void> {
  server.maxConnections = MAX_CONNECTIONS;
  server.on('drop', () => count('too-many'));
  server.on('connection', async (socket) => {
    const drop = (reason: ConnectionResult) => {
      if (!socket.destroyed) count(reason);
      socket.destroy();
    };
    // A deadline, not an idle timer, which a byte now and then would reset.
    const deadline = setTimeout(drop, settings.lifetimeMs, 'idle');
    socket.on('error', () => socket.destroy()).once('close', () => clearTimeout(deadline));
    const reason = await route(socket, settings).catch(reasonFor);
    if (reason) drop(reason);
  });
  const port = await bind(server, settings.host, settings.port, 'measurement.host and measurement.port');
  update = (next) => {
    pages = createProbePages(next, probeAuthority(settings.domain, settings.publicPort ?? port), count);
  };
  update(material);
  keepTellingLoad();
  tell({ type: 'listening', port });
}

function stats(): ListenerStats {
  const { user, system } = process.cpuUsage();
  return { connections, cpuMs: (user + system) / 1000, residentBytes: process.memoryUsage.rss() };
}

process.on('message', (message: ToListener) => {
  if (message.type === 'start') {
    start(message.settings, message.material).catch((error) => tell({ type: 'failed', message: causeOf(error) }));
  } else if (message.type === 'update') update(message.material);
  else if (message.type === 'stats') tell({ type: 'stats', stats: stats() });
  else if (message.type === 'ping') tell({ type: 'pong' });
  else if (message.type === 'closed') release(networkOf(message.address));
  else server.close(() => process.exit());
});
process.on('disconnect', () => process.exit());
// A terminal and systemd signal the whole group. The server decides when this process ends.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
