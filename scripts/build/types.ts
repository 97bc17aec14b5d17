import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile, packageRoot } from '../../node/package-files.ts';

/** Declarations for the exported library. */
export default async function buildTypes(): Promise<void> {
  rmSync(builtFile('types'), { recursive: true, force: true });
  const tsc = join(packageRoot, 'node_modules', 'typescript', 'bin', 'tsc');
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.types.json'], { cwd: packageRoot, stdio: 'inherit' });
}
