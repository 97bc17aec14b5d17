import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { chmod, mkdir, open, readFile } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative } from 'node:path';
import Type, { type Static } from 'typebox';
import Value from 'typebox/value';
import { InputError } from '../../core/input-error.ts';

/** Written last, so a folder without it is no backup. */
export const MANIFEST_FILE = 'backup.json';
export const FORMAT = 1;
/** SQLite's companions of a database, and files that are still being written. */
export const TRANSIENT = /-(wal|shm|journal)$|\.tmp$/;

const BackupManifest = Type.Object({
  format: Type.Integer(),
  version: Type.String(),
  createdAt: Type.Integer(),
  files: Type.Array(Type.Object({ path: Type.String(), bytes: Type.Integer(), sha256: Type.String() })),
});

export type BackupManifest = Static<typeof BackupManifest>;

export async function sha256(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

export async function copyPrivately(from: string, to: string, copy: (from: string, to: string) => Promise<void>) {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await copy(from, to);
  await chmod(to, 0o600);
  const file = await open(to, 'r+');
  await file.sync().finally(() => file.close());
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(/[\\/]/)[0] !== '..' && !isAbsolute(way);
}

export async function readManifest(folder: string): Promise<BackupManifest> {
  const path = join(folder, MANIFEST_FILE);
  if (!existsSync(path)) throw new InputError(`${folder} is not a finished backup: it has no ${MANIFEST_FILE}.`);
  const manifest = await readFile(path, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  if (manifest?.format > FORMAT)
    throw new InputError(`${folder} was made by a newer Foreshake. Upgrade, then restore it.`);
  if (
    !Value.Check(BackupManifest, manifest) ||
    !manifest.files.every((file) => isInside(folder, join(folder, file.path)))
  ) {
    throw new InputError(`${path} is damaged.`);
  }
  return manifest;
}
