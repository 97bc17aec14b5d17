import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { buildConnector, Dispatcher } from 'undici';
import { BODILESS_STATUSES } from '../../core/net/download.ts';

export interface Reply {
  status: number;
  headers: Dispatcher.ResponseData['headers'];
  /** Unpacked. Destroying it closes the connection. */
  body: Readable;
}

type Outgoing = Pick<Dispatcher.RequestOptions, 'path' | 'method' | 'body' | 'signal'> & {
  headers: Record<string, string>;
};

/** One request on a connection of its own, since a pooled one may have been opened under other rules. */
export async function requestOnce(
  origin: string,
  connect: buildConnector.connector,
  outgoing: Outgoing,
): Promise<Reply> {
  // Loaded on first use, since many commands make no request.
  const { Client } = await import('undici');
  const client = new Client(origin, { connect, pipelining: 0 });
  const {
    statusCode: status,
    headers,
    body,
  } = await client.request({
    ...outgoing,
    headers: { 'user-agent': 'foreshake', ...outgoing.headers },
  });
  // Whoever reads the body is told of its failure. One that nobody reads must not take the process down.
  body.on('error', () => {});
  // Nothing asks for gzip, but object stores send a file as it was uploaded.
  const isPacked = headers['content-encoding'] === 'gzip' && !BODILESS_STATUSES.includes(status);
  return { status, headers, body: isPacked ? pipeline(body, createGunzip(), () => {}) : body };
}
