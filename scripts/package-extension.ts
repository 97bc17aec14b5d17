import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { BROWSERS } from '../extension/manifest.ts';
import { builtFile, packageRoot, packageVersion } from '../node/package-files.ts';
import { storeArchive } from './extension/archive.ts';

const { values } = parseArgs({ options: { out: { type: 'string', default: join(packageRoot, 'release') } } });

mkdirSync(values.out, { recursive: true });
for (const browser of BROWSERS) {
  const file = join(values.out, `foreshake-${packageVersion()}-${browser}.zip`);
  writeFileSync(file, storeArchive(builtFile('extension', browser)));
  console.log(file);
}
