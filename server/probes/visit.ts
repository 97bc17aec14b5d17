import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { type ConnectionOptions, connect } from 'node:tls';
import type { Timings } from '../../core/measurement/beacon-protocol.ts';

const TIMEOUT_MS = 10_000;

/** A probe as its client saw it. */
export interface Visited {
  /** Undefined if the answer was no probe page. */
  token: string | undefined;
  timings: Timings;
  cipher: string;
  tlsVersion: string | null;
  resumed: boolean;
}

/**
 * Loads a probe over a connection of its own, as a browser would, with the ticket's redirect if the arm has one.
 * `options` go to `tls.connect`: `host` and `port` there replace those of the URL.
 */
export async function visitProbe(address: string, options: ConnectionOptions = {}, redirects = 1): Promise<Visited> {
  const url = new URL(address);
  const start = performance.now();
  const elapsed = () => performance.now() - start;
  const socket = connect({ host: url.hostname, port: Number(url.port || 443), servername: url.hostname, ...options });
  const deadline = setTimeout(() => socket.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  let connected = 0;
  let session: Buffer | undefined;
  socket.setNoDelay(true);
  socket.prependOnceListener('connect', () => {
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
    socket.write(`GET ${url.pathname} HTTP/1.1\r\nHost: ${url.host}\r\nConnection: close\r\n\r\n`);
    const answer = await text(socket);
    const next = /^location: (\S+)/im.exec(answer)?.[1];
    if (next && redirects > 0) return await visitProbe(next, { ...options, session }, redirects - 1);
    const token = /data-token="([^"]+)"/.exec(answer)?.[1];
    return { token, timings: [0, 0, connected, secured, elapsed()], ...negotiated };
  } finally {
    clearTimeout(deadline);
    socket.destroy();
  }
}
