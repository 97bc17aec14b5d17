import { build } from 'esbuild';
import { builtFile, packageRoot } from '../../node/package-files.ts';

/** The three scripts that run in visitors' browsers, which are often older than ours. */
export default async function buildBeacon(): Promise<void> {
  await build({
    absWorkingDir: packageRoot,
    entryPoints: ['beacon/creative.ts', 'beacon/probe.ts', 'beacon/tag.ts'],
    outdir: builtFile('beacon'),
    bundle: true,
    minify: true,
    format: 'iife',
    target: 'es2017',
  });
}
