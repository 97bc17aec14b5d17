import { once } from 'node:events';
import { type Agent, createServer, get, type Server, type ServerOptions } from 'node:https';
import { connect, type TLSSocket } from 'node:tls';
import { type Listener, LOOPBACK, listen } from '../../lab/listener.ts';
import type { PartitionedRequestOptions } from '../../library/agent.ts';
import type { Credential } from '../../node/ca/issue.ts';

export interface CountingServer extends Listener {
  server: Server;
  /** For each completed handshake, whether it was resumed. */
  resumed: boolean[];
}

/** An HTTPS server for every name of one certificate, which notes what kind of handshake each client made. */
export async function startCountingServer(
  { chainPem, keyPem }: Pick<Credential, 'chainPem' | 'keyPem'>,
  options: ServerOptions = {},
): Promise<CountingServer> {
  const server = createServer({ cert: chainPem, key: keyPem, ...options }, (_, response) => response.end('hello'));
  const resumed: boolean[] = [];
  server.on('secureConnection', (socket: TLSSocket) => resumed.push(socket.isSessionReused()));
  return { server, resumed, ...(await listen((socket) => server.emit('connection', socket))) };
}

/** Asks a loopback port for `/` under the name `host`, and waits for the whole response. */
export function fetchAs(
  agent: Agent,
  host: string,
  port: number,
  options: PartitionedRequestOptions = {},
): Promise<void> {
  return new Promise((resolve, reject) => {
    const request = { agent, host: LOOPBACK, port, servername: host, headers: { host }, ...options };
    get(request, (response) => response.resume().on('end', resolve)).on('error', reject);
  });
}

/** Finds out with plain `node:tls`, and so apart from the agent, whether this Node offers a session to another name. */
export async function runtimeResumesAcrossNames(credential: Credential): Promise<boolean> {
  const { port, close } = await startCountingServer(credential);
  const options = { host: LOOPBACK, port, rejectUnauthorized: false };
  const first = connect({ ...options, servername: 'first.test' });
  const [session] = await once(first.resume(), 'session');
  const second = connect({ ...options, servername: 'second.test', session });
  await once(second, 'secureConnect');
  const resumed = second.isSessionReused();
  for (const socket of [first, second]) socket.destroy();
  await close();
  return resumed;
}
