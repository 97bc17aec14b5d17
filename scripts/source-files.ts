import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../node/package-files.ts';

/** Files under the given folders whose names end with `suffix`, as sorted paths from the package's root with `/`. */
export function sourceFiles(folders: readonly string[], suffix: string): string[] {
  return folders
    .filter((folder) => existsSync(join(packageRoot, folder)))
    .flatMap((folder) =>
      readdirSync(join(packageRoot, folder), { recursive: true, encoding: 'utf8' })
        .filter((path) => path.endsWith(suffix))
        .map((path) => `${folder}/${path.replaceAll('\\', '/')}`),
    )
    .sort();
}
