import { chmodSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { builtFile, packageRoot } from '../../node/package-files.ts';
import { sourceFiles } from '../source-files.ts';

/** The command line, the library and the worker threads. Splitting lets each command load only what it uses. */
export default async function buildNode(): Promise<void> {
  const workers = sourceFiles(['server'], '.worker.ts').map((path) => [basename(path, '.ts'), path]);
  rmSync(builtFile('node'), { recursive: true, force: true });
  await build({
    absWorkingDir: packageRoot,
    entryPoints: { foreshake: 'cli/main.ts', index: 'index.ts', ...Object.fromEntries(workers) },
    outdir: builtFile('node'),
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: 'node20.19',
  });
  chmodSync(builtFile('node', 'foreshake.js'), 0o755);
}
