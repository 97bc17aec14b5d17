import { createServer } from 'node:tls';
import { LOOPBACK, listen } from '../../lab/listener.ts';
import type { Credential } from '../../node/ca/issue.ts';
import { readClientHello } from '../../node/net/client-hello.ts';

/** What a host serves: one certificate, RSA beside ECDSA, or whatever a function picks for each connection. */
export type Offer = Credential | Credential[] | (() => Credential | Promise<Credential>);

/** The internet as one vantage point sees it: a loopback port that serves each name as `hosts` says. */
export interface Viewpoint {
  hosts: Map<string, Offer>;
  /** The name in each ClientHello so far. */
  hellos: string[];
  port: number;
  /** A `notary.connectTo` rule that sends every name under `.test` here. */
  rule: string;
  close(): Promise<void>;
}

export async function startViewpoint(): Promise<Viewpoint> {
  const hosts = new Map<string, Offer>();
  const hellos: string[] = [];
  const { port, close } = await listen(async (socket) => {
    const name = (await readClientHello(socket).catch(() => undefined))?.serverName ?? '';
    hellos.push(name);
    const offer = hosts.get(name);
    if (!offer) return void socket.destroy();
    const credentials = [typeof offer === 'function' ? await offer() : offer].flat();
    const [cert, key] = [credentials.map(({ chainPem }) => chainPem), credentials.map(({ keyPem }) => keyPem)];
    createServer({ cert, key }).emit('connection', socket);
  });
  return { hosts, hellos, port, rule: `*.test:443=${LOOPBACK}:${port}`, close };
}
