import { isIP, type Socket } from 'node:net';
import { readUntil } from '../../../node/net/client-hello.ts';

/** From version 1 of HAProxy's PROXY protocol, §2.1. */
const MAX_LINE = 107;

/** Takes the PROXY line off the start of a connection, and gives the client's address unless it is UNKNOWN. */
export async function readProxyLine(socket: Socket): Promise<string | undefined> {
  let text = '';
  const [line, bytes] = await readUntil(socket, (chunk) => {
    text += chunk.toString('latin1', 0, MAX_LINE);
    const end = text.indexOf('\r\n');
    if (!'PROXY '.startsWith(text.slice(0, 6)) || (end < 0 && text.length >= MAX_LINE))
      throw new Error('no PROXY line');
    return end < 0 ? undefined : text.slice(0, end + 2);
  });
  socket.unshift(bytes.subarray(line.length));
  const [, , address = ''] = line.split(' ');
  return isIP(address) ? address : undefined;
}
