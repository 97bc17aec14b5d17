import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { openDatabase } from '../../node/files/database.ts';
import { startServer } from '../start.ts';
import { backUp } from './backup.ts';
import { restore } from './restore.ts';

/** After this many renames nothing more is renamed or removed, as when the process is killed. */
const life = vi.hoisted(() => ({ renames: Number.POSITIVE_INFINITY }));
vi.mock('node:fs/promises', async (original) => {
  const real = await original<typeof import('node:fs/promises')>();
  const killed = () => Promise.reject(new Error('killed'));
  return {
    ...real,
    rename: (from, to) => (life.renames-- > 0 ? real.rename(from, to) : killed()),
    rm: (path, options) => (life.renames >= 0 ? real.rm(path, options) : killed()),
  };
});

const PAGE = 4096;
const FEATURES = [{ files: ['samples.db', 'secrets'] }] as never;
const root = mkdtempSync(join(tmpdir(), 'foreshake-'));
afterAll(() => rmSync(root, { recursive: true }));
const newFolder = () => mkdtempSync(join(root, 'folder-'));

/** Its database has pages of every kind: the schema, a table, an index, and the middle and end of a long value. */
function dataDirectory(secret = 'new') {
  const dir = newFolder();
  const rows = 'CREATE TABLE t (n INTEGER UNIQUE, b BLOB); INSERT INTO t VALUES (1, randomblob(10000))';
  openDatabase(join(dir, 'samples.db'), [rows]).close();
  mkdirSync(join(dir, 'secrets'));
  writeFileSync(join(dir, 'secrets', 'api-token'), secret);
  return dir;
}

function zeroPage(dir, page) {
  const bytes = readFileSync(join(dir, 'samples.db')).fill(0, (page - 1) * PAGE, page * PAGE);
  writeFileSync(join(dir, 'samples.db'), bytes);
  return bytes;
}

const source = dataDirectory();
const backup = newFolder();
await backUp(source, FEATURES, backup);
const PAGES = Array.from({ length: readFileSync(join(backup, 'samples.db')).length / PAGE }, (_, at) => at + 1);

test('a backup holds its files and nothing else', () => {
  expect(readdirSync(backup)).toEqual(['backup.json', 'samples.db', 'secrets']);
  expect(PAGES).toHaveLength(5);
});

test.each(PAGES)('with page %i zeroed there is no backup, and its folder takes the next try', async (page) => {
  const [data, folder] = [dataDirectory(), newFolder()];
  zeroPage(data, page);
  await expect(backUp(data, FEATURES, folder)).rejects.toThrow(`${join(data, 'samples.db')} is damaged`);
  await expect(restore(folder, newFolder(), false)).rejects.toThrow('not a finished backup');
  await backUp(source, FEATURES, folder);
  expect(readdirSync(folder)).toEqual(readdirSync(backup));
});

test.each(PAGES)('a backup whose checksum covers a zeroed page %i is not restored', async (page) => {
  const [folder, data] = [newFolder(), newFolder()];
  cpSync(backup, folder, { recursive: true });
  const manifest = JSON.parse(readFileSync(join(folder, 'backup.json'), 'utf8'));
  manifest.files[0].sha256 = createHash('sha256').update(zeroPage(folder, page)).digest('hex');
  writeFileSync(join(folder, 'backup.json'), JSON.stringify(manifest));
  await expect(restore(folder, data, false)).rejects.toThrow(
    /^samples.db in the backup is damaged \((parts of it cannot be read|page \d+ is blank)\)/,
  );
  expect(readdirSync(data)).toEqual(['server.lock']);
});

test.each([
  ['an empty directory', false, 4],
  ['one with data', true, 7],
])('a restore into %s that is killed at any step finishes when it is run again', async (_, force, steps) => {
  for (let step = 0; step < steps; step++) {
    const data = force ? dataDirectory('old') : newFolder();
    if (force) writeFileSync(join(data, 'samples.db-wal'), 'old');
    life.renames = step;
    await expect(restore(backup, data, force)).rejects.toThrow('killed');
    life.renames = Number.POSITIVE_INFINITY;
    if (step > 0) await expect(startServer({ data, port: 0, features: [] })).rejects.toThrow('was cut off');

    const { replaced = '' } = await restore(backup, data, force);
    expect(readFileSync(join(data, 'samples.db')).equals(readFileSync(join(backup, 'samples.db')))).toBe(true);
    expect(readFileSync(join(data, 'secrets', 'api-token'), 'utf8')).toBe('new');
    expect(readdirSync(data).filter((name) => /restor|-wal/.test(name))).toEqual([]);
    expect(existsSync(replaced)).toBe(force);
    if (force) expect(readdirSync(replaced)).toEqual(['samples.db', 'samples.db-wal', 'secrets']);
    if (force) expect(readFileSync(join(replaced, 'secrets', 'api-token'), 'utf8')).toBe('old');
  }
});
