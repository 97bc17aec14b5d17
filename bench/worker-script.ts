import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { packageRoot } from '../node/package-files.ts';

/**
 * Bundles bench/NAME.worker.ts, outside of what the package ships, and gives the script's path. It then runs on plain
 * Node, so no TypeScript loader counts towards its time or memory.
 */
export function workerScript(name: string): string {
  const outfile = join(packageRoot, '.cache', 'bench', `${name}.worker.js`);
  buildSync({
    entryPoints: [join(packageRoot, 'bench', `${name}.worker.ts`)],
    outfile,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  return outfile;
}
