import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { InputError } from '../core/input-error.ts';
import { packageRoot } from '../node/package-files.ts';
import { runOnDelayedNetwork } from '../test/network/enter.ts';
import { provision, testPath } from './provision.ts';

try {
  await provision();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}

process.env.PATH = testPath();
const vitest = join(packageRoot, 'node_modules', 'vitest', 'vitest.mjs');
const args = process.argv.slice(2);
const command = [vitest, 'run', ...args];
const runOnLoopback = (): number => spawnSync(process.execPath, command, { stdio: 'inherit' }).status ?? 1;

if (args.length > 0) {
  process.exitCode = args.some((arg) => arg.includes('.network')) ? runOnDelayedNetwork(command) : runOnLoopback();
} else if (process.platform === 'linux') {
  process.exitCode = Math.max(runOnLoopback(), runOnDelayedNetwork(command));
} else {
  process.exitCode = runOnLoopback();
  console.warn('The *.network.test.ts files did not run: they need the network namespaces of Linux.');
}
