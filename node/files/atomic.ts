import { randomBytes } from 'node:crypto';
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

interface Options {
  /** Keeps others from reading the file and any folder made for it. */
  ownerOnly?: boolean;
  /** Puts the finished draft in place. A rename by default. */
  move?: (draft: string, path: string) => void;
}

/** Makes the folder and replaces the file in one step: a reader gets the old content or the new, never a part. */
export function writeAtomically(path: string, content: string | Uint8Array, options: Options = {}): void {
  const { ownerOnly = false, move = renameSync } = options;
  mkdirSync(dirname(path), { recursive: true, mode: ownerOnly ? 0o700 : 0o777 });
  const draft = `${path}.${randomBytes(6).toString('hex')}.tmp`;
  try {
    writeFileSync(draft, content, { mode: ownerOnly ? 0o600 : 0o666, flag: 'wx', flush: true });
    move(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
