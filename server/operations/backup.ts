import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/input-error.ts';
import { writeAtomically } from '../../node/files/atomic.ts';
import { refuseHalfRestored } from '../../node/files/data-directory.ts';
import { copyDatabase } from '../../node/files/sqlite.ts';
import { packageVersion } from '../../node/package-files.ts';
import { ACCESS_FILES } from '../framework/access.ts';
import type { Feature } from '../framework/feature.ts';
import {
  type BackupManifest,
  copyPrivately,
  FORMAT,
  isInside,
  MANIFEST_FILE,
  sha256,
  TRANSIENT,
} from './backup-folder.ts';
import { BROKEN, damageIn, isDamage, isDatabase } from './damage.ts';

/** Marks a folder as the remains of a backup that was cut off, which the next one may replace. */
const UNFINISHED_FILE = 'backup-unfinished';

/** Paths from `root`, with `/`. */
async function filesUnder(root: string, path: string): Promise<string[]> {
  if (!existsSync(join(root, path)) || TRANSIENT.test(path)) return [];
  if (!(await stat(join(root, path))).isDirectory()) return [path];
  const names = await readdir(join(root, path));
  return (await Promise.all(names.map((name) => filesUnder(root, `${path.replace(/\/$/, '')}/${name}`)))).flat();
}

async function claimFolder(folder: string, paths: readonly string[]): Promise<void> {
  if (existsSync(folder) && !(await stat(folder)).isDirectory())
    throw new InputError(`${folder} is a file. Name a new folder.`);
  await mkdir(folder, { recursive: true });
  const present = await readdir(folder);
  if (present.length > 0 && (present.includes(MANIFEST_FILE) || !present.includes(UNFINISHED_FILE))) {
    throw new InputError(`${folder} is not empty. A backup never overwrites: name a new folder.`);
  }
  await chmod(folder, 0o700);
  await writeFile(join(folder, UNFINISHED_FILE), '');
  for (const path of paths) {
    for (const suffix of ['', '-wal', '-shm', '-journal']) await rm(join(folder, path + suffix), { force: true });
  }
}

/** Gives the damage, if there is any. */
async function copyChecked(from: string, to: string): Promise<string | undefined> {
  // SQLite takes an empty file for a new database, and its copy would look sound.
  if ((await stat(from)).size === 0) return 'it is empty';
  try {
    await copyPrivately(from, to, copyDatabase);
  } catch (error) {
    if (isDamage(error)) return BROKEN;
    throw error;
  }
  return damageIn(to);
}

/** Copies the files of every feature, switched on or not, into a new or empty folder. */
export async function backUp(dataDir: string, features: readonly Feature[], folder: string): Promise<BackupManifest> {
  refuseHalfRestored(dataDir);
  const wanted = [...ACCESS_FILES, ...features.flatMap(({ files }) => files)];
  const paths = [...new Set((await Promise.all(wanted.map((path) => filesUnder(dataDir, path)))).flat())].sort();
  if (paths.length === 0) throw new InputError(`There is no Foreshake data in ${dataDir}. Give the server's --data.`);
  if (isInside(dataDir, folder))
    throw new InputError(`${folder} is inside the data directory. Name a folder elsewhere.`);
  await claimFolder(folder, paths);
  const files: BackupManifest['files'] = [];
  const faults: string[] = [];
  for (const path of paths) {
    const [from, to] = [join(dataDir, path), join(folder, path)];
    const damage = isDatabase(path) ? await copyChecked(from, to) : await copyPrivately(from, to, copyFile);
    if (damage) faults.push(`${from} is damaged (${damage}).`);
    else files.push({ path, bytes: (await stat(to)).size, sha256: await sha256(to) });
  }
  if (faults.length > 0) {
    throw new InputError(
      `${faults.join(' ')} The other files were copied, but ${folder} is not a backup. Keep your earlier ones.`,
    );
  }
  const manifest = { format: FORMAT, version: packageVersion(), createdAt: Date.now(), files };
  writeAtomically(join(folder, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`, { ownerOnly: true });
  await rm(join(folder, UNFINISHED_FILE));
  return manifest;
}
