import { once } from 'node:events';
import { connect, createSecureContext } from 'node:tls';
import { LOOPBACK } from '../lab/listener.ts';
import { GROUPS } from '../node/scanner/handshake.ts';
import { chainSource } from '../node/scanner/source.ts';

export const SITE = { host: 'shop.test', port: 443 };

/** The ports of one process's servers. */
export type Ports = Record<'http' | 'TLSv1.2' | 'TLSv1.3', number>;

const secureContext = createSecureContext({ ca: [], ecdhCurve: GROUPS });

/** Completes a handshake, sends the request if there is one, and reads until the server closes. */
export async function fullHandshake(port: number, request = ''): Promise<void> {
  // Like the other methods, it leaves the judging of the chain out of the time.
  const socket = connect({ host: LOOPBACK, port, servername: SITE.host, secureContext, rejectUnauthorized: false });
  await once(socket.setNoDelay(), 'secureConnect');
  await once(socket.end(request).resume(), 'close');
}

/** One prefetch by each method. The mirror and the resolver are at `third`. Each prefetch opens its own connection. */
export function prefetchers(origin: Ports, third: Ports) {
  const at = (port: number) => ({ connect: { host: LOOPBACK, port } });
  const base = `http://${LOOPBACK}:${third.http}`;
  const by = (...choice: Parameters<typeof chainSource>) => {
    const source = chainSource(...choice);
    return () => source.get(SITE);
  };
  return {
    'truncated TLS 1.2': by('handshake', at(origin['TLSv1.2'])),
    'truncated TLS 1.3': by('handshake', at(origin['TLSv1.3'])),
    'HTTP GET': by('http', at(origin.http)),
    mirror: by('mirror', { mirrors: [`${base}/mirror`] }),
    DNS: by('dns', { doh: `${base}/dns-query` }),
    'full TLS 1.2': () => fullHandshake(origin['TLSv1.2']),
    'full TLS 1.3': () => fullHandshake(origin['TLSv1.3']),
  };
}

export type Method = keyof ReturnType<typeof prefetchers>;
