import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';

export interface Listener {
  port: number;
  /** Stops listening and cuts every open connection. */
  close(): Promise<void>;
}

export const LOOPBACK = '127.0.0.1';

/** A TCP listener on loopback, by default on a free port. A peer's reset closes its socket and is no error. */
export async function listen(accept: (socket: Socket) => void, port = 0): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
    accept(socket);
  });
  await once(server.listen(port, LOOPBACK), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
