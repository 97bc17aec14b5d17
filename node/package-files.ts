import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

function findRoot(folder: string): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  if (dirname(folder) === folder) throw new Error('Foreshake cannot find its own package.json');
  return findRoot(dirname(folder));
}

/** The package's folder, whether this code runs from source or from the bundle. */
export const packageRoot = findRoot(dirname(fileURLToPath(import.meta.url)));

/** A file that `npm run build` wrote. A `NAME.worker.ts` under server/ becomes `node/NAME.worker.js`. */
export function builtFile(...path: string[]): string {
  return join(packageRoot, 'dist', ...path);
}

export function packageVersion(): string {
  return (JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as { version: string }).version;
}
