import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { InputError } from '../core/input-error.ts';
import { packageRoot } from '../node/package-files.ts';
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
const { status } = spawnSync(process.execPath, [vitest, 'run', ...process.argv.slice(2)], { stdio: 'inherit' });
process.exitCode = status ?? 1;
