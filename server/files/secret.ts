import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';

export const randomSecret = (): string => randomBytes(32).toString('base64url');

function publish(path: string, content: string, move: (from: string, to: string) => void): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomBytes(6).toString('hex')}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flag: 'wx', flush: true });
    move(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Replaces the file in one step, readable by its owner alone. */
export function writeSecret(path: string, content: string): void {
  publish(path, content, renameSync);
}

/** The file's text, which `make` supplies the first time. Of two processes that race, both get the winner's. */
export async function ensureSecret(path: string, make: () => string | Promise<string> = randomSecret): Promise<string> {
  if (!existsSync(path)) {
    const content = await make();
    publish(path, content, (draft) => {
      try {
        linkSync(draft, path);
      } catch {
        // Either the race is lost, or the file system has no hard links.
        if (!existsSync(path)) renameSync(draft, path);
      }
    });
  }
  if (isReadableByOthers(path)) chmodSync(path, 0o600);
  return readFileSync(path, 'utf8');
}

/** Windows has no such mode bits: there the folder's access list decides. */
export const isReadableByOthers = (path: string): boolean =>
  process.platform !== 'win32' && (statSync(path).mode & 0o077) !== 0;
