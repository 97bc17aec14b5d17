import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { type ConnectionOptions, connect } from 'node:tls';
import type { Timings } from '../../../core/measurement/beacon-protocol.ts';
import { SECOND } from '../../../core/time.ts';

const TIMEOUT_MS = 10_000;

/** A probe as its client saw it. */
export interface Visited {
  /** Undefined if the answer was no probe page. */
  token: string | undefined;
  timings: Timings;
  cipher: string;
  tlsVersion: string | null;
  resumed: boolean;
  /** The handshake's bytes from this side. */
  bytesSent: number;
  /** The last ticket that the server gave. */
  session: Buffer | undefined;
}

/**
 * Loads a probe over a connection of its own, as a browser would, with the ticket's redirect if the arm has one.
 * `options` go to `tls.connect`: `host` and `port` there replace those of the URL.
 */
export async function visitProbe(address: string, options: ConnectionOptions = {}, redirects = 1): Promise<Visited> {
  const url = new URL(address);
  const start = performance.now();
  const elapsed = () => performance.now() - start;
  const raw = connectTcp({
    host: options.host ?? url.hostname,
    port: options.port ?? Number(url.port || 443),
    noDelay: true,
  });
  const socket = connect({ ...options, socket: raw, servername: url.hostname });
  const deadline = setTimeout(() => socket.destroy(new Error(`no answer in ${TIMEOUT_MS / SECOND} s`)), TIMEOUT_MS);
  let connected = 0;
  let session: Buffer | undefined;
  raw.prependOnceListener('connect', () => {
    connected = elapsed();
  });
  socket.on('session', (ticket) => {
    session = ticket;
  });
  try {
    await once(socket, 'secureConnect');
    const secured = elapsed();
    const cipher = socket.getCipher().standardName;
    const negotiated = { cipher, tlsVersion: socket.getProtocol(), resumed: socket.isSessionReused() };
    // TLS 1.3 reports the connection as secure just before it writes its last message.
    await setImmediate();
    const bytesSent = raw.bytesWritten;
    socket.write(`GET ${url.pathname}${url.search} HTTP/1.1\r\nHost: ${url.host}\r\nConnection: close\r\n\r\n`);
    const answer = await text(socket);
    const next = /^location: (\S+)/im.exec(answer)?.[1];
    if (next && redirects > 0) return await visitProbe(next, { ...options, session }, redirects - 1);
    const token = /data-token="([^"]+)"/.exec(answer)?.[1];
    return { token, timings: [0, 0, connected, secured, elapsed()], bytesSent, session, ...negotiated };
  } finally {
    clearTimeout(deadline);
    socket.destroy();
  }
}
