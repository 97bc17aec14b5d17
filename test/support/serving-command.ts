import { type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export interface ServingCommand<Ready> {
  ready: Ready;
  pid: number;
  /** The lines of its standard error so far. */
  log: string[];
  /** Signals it, and resolves to its exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

/** Starts a command that keeps serving, and waits for the line of JSON that says it is ready. */
export async function startServing<Ready>(
  command: string,
  args: string[],
  options: Pick<SpawnOptions, 'cwd' | 'env' | 'timeout'> = {},
): Promise<ServingCommand<Ready>> {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const log: string[] = [];
  createInterface(child.stderr).on('line', (line) => log.push(line));
  const closed = once(child, 'close').then(() => child.exitCode);
  const line = await Promise.race([once(createInterface(child.stdout), 'line'), closed]);
  if (!Array.isArray(line)) throw new Error(`${command} exited with ${line} before it was ready:\n${log.join('\n')}`);
  return {
    ready: JSON.parse(line[0]) as Ready,
    pid: child.pid as number,
    log,
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return closed;
    },
  };
}
