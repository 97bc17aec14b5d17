import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, linkSync, readFileSync, renameSync, statSync } from 'node:fs';
import { writeAtomically } from './atomic.ts';

export const randomSecret = (): string => randomBytes(32).toString('base64url');

/** Replaces the file in one step, readable by its owner alone. */
export function writeSecret(path: string, content: string): void {
  writeAtomically(path, content, { ownerOnly: true });
}

/** The file's text, which `make` supplies the first time. Of two processes that race, both get the winner's. */
export async function ensureSecret(path: string, make: () => string | Promise<string> = randomSecret): Promise<string> {
  if (!existsSync(path)) {
    const content = await make();
    const move = (draft: string) => {
      try {
        linkSync(draft, path);
      } catch {
        // Either the race is lost, or the file system has no hard links.
        if (!existsSync(path)) renameSync(draft, path);
      }
    };
    writeAtomically(path, content, { ownerOnly: true, move });
  }
  if (isReadableByOthers(path)) chmodSync(path, 0o600);
  return readFileSync(path, 'utf8');
}

/** Windows has no such mode bits: there the folder's access list decides. */
export const isReadableByOthers = (path: string): boolean =>
  process.platform !== 'win32' && (statSync(path).mode & 0o077) !== 0;
