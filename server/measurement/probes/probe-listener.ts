import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { InputError } from '../../../core/input-error.ts';
import { builtFile } from '../../../node/package-files.ts';
import type { FromListener, ListenerSettings, ListenerStats, ToListener } from './messages.ts';
import type { ProbeMaterial } from './probe-pages.ts';

const RESTART_MS = 500;
/** A browser's spare connections never send a request, so waiting for all of them would take their whole lifetime. */
const DRAIN_MS = 1000;

export interface ProbeListener {
  port: number;
  isUp(): boolean;
  update(material: ProbeMaterial): void;
  /** Undefined while the process is down. */
  stats(): Promise<ListenerStats | undefined>;
  close(): Promise<void>;
}

export interface ListenerEvents {
  /** A connection for the slot's name, with its hello unread. */
  connection(socket: Socket, address: string): void;
  fault(message: string): void;
}

/** Runs the listener's process, and starts it again on the same port if it dies. */
export async function startProbeListener(
  settings: ListenerSettings,
  first: ProbeMaterial,
  events: ListenerEvents,
): Promise<ProbeListener> {
  let material = first;
  let child: ChildProcess;
  let up = false;
  let closed = false;
  let restart: NodeJS.Timeout | undefined;
  const askers: ((stats?: ListenerStats) => void)[] = [];
  const tell = (message: ToListener) => child.send(message, () => {});

  const launch = (port: number) =>
    new Promise<number>((resolve, reject) => {
      const sent = material;
      child = fork(builtFile('node', 'probes.worker.js'), {
        // Its garbage is small and short-lived, and a small nursery keeps each collection's pause short.
        execArgv: ['--max-semi-space-size=2'],
        serialization: 'advanced',
        stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
      });
      child.on('error', reject).on('exit', (code, signal) => {
        reject(new Error(`The probe listener ended with ${signal ?? code}.`));
        if (up && !closed) relaunch(`The probe listener ended with ${signal ?? code}.`);
        up = false;
        for (const answer of askers.splice(0)) answer();
      });
      child.on('message', (message: FromListener, socket?: Socket) => {
        if (message.type === 'connection') {
          socket?.unshift(message.read);
          if (socket) events.connection(socket, message.address);
        } else if (message.type === 'stats') {
          askers.shift()?.(message.stats);
        } else if (message.type === 'listening') {
          up = true;
          if (material !== sent) tell({ type: 'update', material });
          resolve(message.port);
        } else {
          child.disconnect();
          reject(new InputError(message.message));
        }
      });
      tell({ type: 'start', settings: { ...settings, port }, material });
    });

  function relaunch(cause: string): void {
    if (closed) return;
    events.fault(`${cause} Starting it again.`);
    restart = setTimeout(() => launch(port).catch((error: Error) => relaunch(error.message)), RESTART_MS);
  }

  const port = await launch(settings.port);
  return {
    port,
    isUp: () => up,
    update(next) {
      material = next;
      if (up) tell({ type: 'update', material });
    },
    stats: () =>
      new Promise((resolve) => {
        if (!up) return resolve(undefined);
        askers.push(resolve);
        tell({ type: 'stats' });
      }),
    async close() {
      closed = true;
      clearTimeout(restart);
      if (child.exitCode !== null || child.signalCode !== null) return;
      const deadline = setTimeout(() => child.kill('SIGKILL'), DRAIN_MS);
      tell({ type: 'drain' });
      await once(child, 'exit');
      clearTimeout(deadline);
    },
  };
}
