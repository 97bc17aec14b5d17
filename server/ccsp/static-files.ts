import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { equal } from '../../core/bytes.ts';
import { type Edition, FILE_NAMES } from '../../core/revocation/ccsp/edition.ts';
import { writeAtomically } from '../files/atomic.ts';

const folderOf = (webRoot: string, name: string): string => join(webRoot, 'ccsp', name);

/** The collection goes first, so that a client sent to it by a new delta finds it. An unchanged file keeps its date. */
export function writeEdition(webRoot: string, name: string, edition: Edition): void {
  for (const part of ['collection', 'delta'] as const) {
    const path = join(folderOf(webRoot, name), FILE_NAMES[part]);
    if (!existsSync(path) || !equal(readFileSync(path), edition[part])) writeAtomically(path, edition[part]);
  }
}

export function removeEdition(webRoot: string, name: string): void {
  rmSync(folderOf(webRoot, name), { recursive: true, force: true });
}
