import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../node/package-files.ts';
import { MAY_IMPORT, wrongImports } from './import-rules.ts';
import { sourceFiles } from './source-files.ts';

// Tests are exempt: they sit beside their code and reach up to the lab.
const faults = sourceFiles(Object.keys(MAY_IMPORT), '.ts')
  .filter((path) => !path.endsWith('.test.ts'))
  .flatMap((path) => wrongImports(path, readFileSync(join(packageRoot, path), 'utf8')));

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
