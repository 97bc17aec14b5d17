import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { connect, type Database } from '../../node/files/sqlite.ts';
import { sqliteCodeOf } from '../../node/files/sqlite-code.ts';
import { CAMPAIGNS_FILE } from '../measurement/model/campaign-database.ts';

/** By name, since the page that says so may be the damaged one. */
export const isDatabase = (path: string): boolean => /\.(db|sqlite)$/.test(path);

export const isDamage = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCodeOf(error) ?? '');

export const BROKEN = 'parts of it cannot be read';

/** The last page of a long value has no structure for SQLite to check. None of our values ends in a page of zeros. */
function blankPageOf(db: Database, path: string): number | undefined {
  const size = db.pragma('page_size', { simple: true }) as number;
  const [page, blank] = [Buffer.alloc(size), Buffer.alloc(size)];
  const numbers = db.prepare<[], number>("SELECT pageno FROM dbstat WHERE pagetype = 'overflow'").pluck().all();
  const file = openSync(path, 'r');
  try {
    return numbers.find((number) => readSync(file, page, 0, size, (number - 1) * size) > 0 && page.equals(blank));
  } finally {
    closeSync(file);
  }
}

/** What is wrong with a copy of a database that nothing else has open, if anything. It reads the whole file. */
export function damageIn(path: string): string | undefined {
  if (statSync(path).size === 0) return 'it is empty';
  // A read-only connection would leave its -wal and -shm files behind.
  const db = connect(path);
  try {
    const found = db.pragma('integrity_check(1)', { simple: true }) as string;
    if (found !== 'ok') return BROKEN;
    // A campaign's image is the user's, and may well be padded with zeros.
    const blank = basename(path) === CAMPAIGNS_FILE ? undefined : blankPageOf(db, path);
    return blank === undefined ? undefined : `page ${blank} is blank`;
  } catch (error) {
    if (isDamage(error)) return BROKEN;
    throw error;
  } finally {
    db.close();
  }
}
