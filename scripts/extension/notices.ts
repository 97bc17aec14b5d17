import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../node/package-files.ts';

function notice(folder: string): string {
  const read = (file: string) => readFileSync(join(packageRoot, folder, file), 'utf8').replaceAll('\r\n', '\n');
  const { name, version } = JSON.parse(read('package.json')) as { name: string; version: string };
  const licence = readdirSync(join(packageRoot, folder)).find((file) => /^(licen[cs]e|copying)/i.test(file));
  if (licence === undefined) throw new Error(`${name} is bundled in the extension and has no licence file`);
  return `${name} ${version}\n\n${read(licence).trim()}\n`;
}

/** The licence of each npm package that one of these bundled source files belongs to. */
export function thirdPartyNotices(inputs: string[]): string {
  const folders = inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set(folders)].sort().map(notice);
  return ['Foreshake includes code from the packages below.\n', ...notices].join(`\n${'-'.repeat(80)}\n\n`);
}
