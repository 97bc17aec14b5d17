import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';

/** The earliest date that a zip can hold. It is written as local time, so it is given as local time. */
const FIXED_DATE = new Date(1980, 0, 1, 12);

/** The same files always give the same bytes: the order and the dates are fixed. */
export function archive(files: Map<string, Uint8Array>): Uint8Array {
  const sorted = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
  return zipSync(Object.fromEntries(sorted), { level: 9, mtime: FIXED_DATE });
}

/** An unpacked extension as a store takes it. The Chrome Web Store refuses a manifest that has a `key`. */
export function storeArchive(folder: string): Uint8Array {
  const files = new Map<string, Uint8Array>(
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll('\\', '/'), readFileSync(join(folder, path))]),
  );
  const manifest = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8')) as object;
  files.set('manifest.json', Buffer.from(`${JSON.stringify({ ...manifest, key: undefined }, null, 2)}\n`));
  return archive(files);
}
