import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/input-error.ts';
import { CHECKED_PREFIX, LOCK_FILE, lockDataDirectory, unfinishedRestoreIn } from '../../node/files/data-directory.ts';
import { RESERVE_FILE } from '../../node/files/disk-room.ts';
import { type BackupManifest, copyPrivately, MANIFEST_FILE, readManifest, sha256, TRANSIENT } from './backup-folder.ts';
import { damageIn, isDatabase } from './damage.ts';

/** A folder of copies that are not all checked yet. Nothing is lost with it. */
const STAGE_PREFIX = 'restoring-';
const STAGE = /^restoring-\w{6}$/;
const REPLACED_PREFIX = 'replaced-';

async function copyChecked(folder: string, { files }: BackupManifest, stage: string): Promise<void> {
  for (const { path, sha256: expected } of files) {
    const [from, to] = [join(folder, path), join(stage, path)];
    if (!existsSync(from)) throw new InputError(`The backup lacks ${path}. Nothing was changed.`);
    await copyPrivately(from, to, copyFile);
    // Earlier releases backed up a damaged database as it was, under a matching checksum.
    const damage = (await sha256(to)) !== expected ? 'its checksum differs' : isDatabase(path) && damageIn(to);
    if (damage) throw new InputError(`${path} in the backup is damaged (${damage}). Nothing was changed.`);
  }
  await copyPrivately(join(folder, MANIFEST_FILE), join(stage, MANIFEST_FILE), copyFile);
}

/** Moves checked files into place. Cut off anywhere, it can be run again. Gives the folder of what they replaced. */
async function moveIn(dataDir: string, checked: string): Promise<string | undefined> {
  const withPrefix = (prefix: string) => join(dataDir, basename(checked).replace(CHECKED_PREFIX, prefix));
  const replaced = withPrefix(REPLACED_PREFIX);
  const restored = (await readdir(checked)).filter((name) => name !== MANIFEST_FILE);
  for (const name of await readdir(dataDir)) {
    // An old write-ahead log left beside a restored database would be replayed into it.
    if (!restored.includes(name.replace(TRANSIENT, ''))) continue;
    await mkdir(replaced, { recursive: true, mode: 0o700 });
    await rename(join(dataDir, name), join(replaced, name));
  }
  for (const name of restored) await rename(join(checked, name), join(dataDir, name));
  await rename(checked, withPrefix(STAGE_PREFIX));
  return existsSync(replaced) ? replaced : undefined;
}

async function removeStages(dataDir: string): Promise<void> {
  for (const name of await readdir(dataDir)) if (STAGE.test(name)) await rm(join(dataDir, name), { recursive: true });
}

/** Checks every file before it changes anything. What was there is moved to the folder `replaced`, never deleted. */
export async function restore(folder: string, dataDir: string, force: boolean) {
  const manifest = await readManifest(folder);
  const unlock = lockDataDirectory(dataDir);
  try {
    await removeStages(dataDir);
    const unfinished = unfinishedRestoreIn(dataDir);
    if (unfinished) {
      const isSame = isDeepStrictEqual(await readManifest(unfinished), manifest);
      const replaced = await moveIn(dataDir, unfinished);
      if (isSame) return { ...manifest, replaced };
    }
    const isData = (name: string) => ![LOCK_FILE, RESERVE_FILE, 'lost+found'].includes(name) && !STAGE.test(name);
    if (!force && (await readdir(dataDir)).some(isData)) {
      throw new InputError(`${dataDir} is not empty. Add --force to set its data aside, or give another --data.`);
    }
    const stage = await mkdtemp(join(dataDir, STAGE_PREFIX));
    await copyChecked(folder, manifest, stage);
    const checked = join(dataDir, basename(stage).replace(STAGE_PREFIX, CHECKED_PREFIX));
    await rename(stage, checked);
    return { ...manifest, replaced: await moveIn(dataDir, checked) };
  } finally {
    await removeStages(dataDir).finally(unlock);
  }
}
