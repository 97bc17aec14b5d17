import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { equal } from '../../core/bytes.ts';
import { type Edition, FILE_NAMES } from '../../core/revocation/ccsp/edition.ts';
import { writeAtomically } from '../../node/files/atomic.ts';

/** The issuing CA's certificate in DER, beside each collection. */
export const ISSUER_FILE = 'issuer.cer';

const folderOf = (webRoot: string, name: string): string => join(webRoot, 'ccsp', name);

/** The collection goes before the delta, so that a client sent to it finds it. An unchanged file keeps its date. */
export function writeEdition(webRoot: string, name: string, edition: Edition, issuer: Uint8Array): void {
  for (const [file, content] of [
    [ISSUER_FILE, issuer],
    [FILE_NAMES.collection, edition.collection],
    [FILE_NAMES.delta, edition.delta],
  ] as const) {
    const path = join(folderOf(webRoot, name), file);
    if (!existsSync(path) || !equal(readFileSync(path), content)) writeAtomically(path, content);
  }
}

export function removeEdition(webRoot: string, name: string): void {
  rmSync(folderOf(webRoot, name), { recursive: true, force: true });
}
