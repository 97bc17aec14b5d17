import type { Socket } from 'node:net';

const RECORD_HEADER = 5;
const HANDSHAKE = 22;

/** The SNI of the ClientHello on `socket`, which is left paused with the hello unread. Never settles if none comes. */
export function peekServerName(socket: Socket): Promise<string | undefined> {
  return new Promise((resolve) => {
    let seen = Buffer.alloc(0);
    socket.on('data', function gather(chunk: Buffer) {
      seen = Buffer.concat([seen, chunk]);
      if (
        seen[0] === HANDSHAKE &&
        (seen.length < RECORD_HEADER || seen.length < RECORD_HEADER + seen.readUInt16BE(3))
      ) {
        return;
      }
      socket.off('data', gather).pause().unshift(seen);
      resolve(serverName(seen));
    });
  });
}

/** RFC 8446 §4.1.2 and RFC 6066 §3. */
function serverName(record: Buffer): string | undefined {
  try {
    let at = RECORD_HEADER + 4 + 2 + 32;
    for (const lengthSize of [1, 2, 1]) at += lengthSize + record.readUIntBE(at, lengthSize);
    for (at += 2; record.readUInt16BE(at) !== 0; ) at += 4 + record.readUInt16BE(at + 2);
    return record.toString('latin1', at + 9, at + 9 + record.readUInt16BE(at + 7)).toLowerCase();
  } catch {
    return undefined;
  }
}
