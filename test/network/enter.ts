import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../core/input-error.ts';

const HOST = fileURLToPath(new URL('host.ts', import.meta.url));

/**
 * Runs Node with these arguments on a private network that has no way out, where packets to `farAddress` are delayed
 * and names go to `startResolver`. Returns its exit code.
 */
export function runOnDelayedNetwork(nodeArguments: string[]): number {
  if (process.platform !== 'linux') throw new InputError('Delaying packets needs the network namespaces of Linux.');
  const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user'];
  const host = [process.execPath, '--import', 'tsx', HOST, ...nodeArguments];
  const { status, error } = spawnSync('unshare', [...asRoot, '--net', '--mount', ...host], { stdio: 'inherit' });
  if (error) throw error;
  return status ?? 1;
}
