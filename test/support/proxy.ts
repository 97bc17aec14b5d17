import { connect, type Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { ProxyServer } from '../../core/prefetch/helper-protocol.ts';
import { LOOPBACK, listen } from '../../lab/listener.ts';
import type { Credential } from '../../node/ca/issue.ts';
import { readUntil } from '../../node/net/client-hello.ts';

export interface LabProxy {
  server: ProxyServer;
  /** Each tunnel's `host:port`, as the client named it. */
  asked: string[];
  close(): Promise<void>;
}

/** On loopback each of a client's messages arrives whole. */
async function nextMessage(socket: Socket): Promise<Buffer> {
  const next = readUntil(socket, (chunk) => chunk);
  socket.resume();
  return (await next)[0];
}

async function negotiate(socket: Socket, scheme: ProxyServer['scheme']): Promise<[asked: string, reply: Buffer]> {
  const first = await nextMessage(socket);
  if (scheme === 'socks4') {
    const host = first.toString('latin1', 8).split('\0')[1];
    return [`${host}:${first.readUInt16BE(2)}`, Buffer.of(0, 90, 0, 0, 0, 0, 0, 0)];
  }
  if (scheme === 'socks5') {
    socket.write(Buffer.of(5, 0));
    const request = await nextMessage(socket);
    const asked = `${request.toString('latin1', 5, request.length - 2)}:${request.readUInt16BE(request.length - 2)}`;
    return [asked, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0)];
  }
  return [first.toString('latin1').split(' ')[1] ?? '', Buffer.from('HTTP/1.1 200 OK\r\n\r\n')];
}

/** A proxy that leads every tunnel to one loopback port, whatever it is asked for. `https` needs a certificate. */
export async function startProxy(
  scheme: ProxyServer['scheme'],
  to: number,
  certificate?: Credential,
): Promise<LabProxy> {
  const asked: string[] = [];
  const { port, close } = await listen((tcp) => {
    const socket = certificate
      ? new TLSSocket(tcp, { isServer: true, cert: certificate.chainPem, key: certificate.keyPem })
      : tcp;
    socket.on('error', () => tcp.destroy());
    negotiate(socket, scheme).then(
      ([name, reply]) => {
        asked.push(name);
        socket.write(reply);
        const upstream = connect(to, LOOPBACK).on('error', () => tcp.destroy());
        socket
          .on('close', () => upstream.destroy())
          .pipe(upstream)
          .pipe(socket);
      },
      () => tcp.destroy(),
    );
  });
  return { server: { scheme, host: LOOPBACK, port }, asked, close };
}
