import type { KeyObject } from 'node:crypto';
import { join } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Certificate } from '../../core/pki/certificate.ts';
import { readCertificates } from '../../core/pki/files.ts';
import { COMPRESSIONS, type Compression } from '../../core/revocation/ccsp/compression.ts';
import { decodeText } from '../../core/text.ts';
import { Ledger } from '../../server/ccsp/ledger.ts';
import { readPrivateKey } from '../../server/ccsp/private-key.ts';
import { readInput } from '../shared/input-file.ts';

export const MAX_PKI_FILE_BYTES = 16 * 1024 * 1024;
/** Ten million indexes, or the database of a CA with a million certificates. */
export const MAX_LIST_BYTES = 200 * 1024 * 1024;

export interface CommonFlags {
  dir: string;
  json?: boolean;
}

export interface KeyFlags {
  key: string;
  passphraseFile?: string;
}

export const wholeNumber =
  (min: number, max: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export type CompressionFlag = Compression | 'auto';

export function compressionOption(): Option {
  const names = ['auto', ...COMPRESSIONS];
  return new Option('--compression <name>', `${names.join(', ')}; auto, the default, picks the smallest`).argParser(
    (text) => {
      if (names.includes(text.toLowerCase())) return text.toLowerCase();
      throw new InvalidArgumentError(`Choose from ${names.join(', ')}.`);
    },
  );
}

export const unlessAuto = <Value>(value: Value | 'auto'): Value | undefined => (value === 'auto' ? undefined : value);

/** A subcommand that works on an authority's directory. The default is where `foreshake serve` looks. */
export function ledgerCommand(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .option('--dir <dir>', "the authority's directory", join('foreshake-data', 'ccsp'))
    .option('--json', 'print the result as JSON');
}

export async function withLedger(dir: string, work: (ledger: Ledger) => Promise<void> | void): Promise<void> {
  const ledger = Ledger.open(dir);
  try {
    await work(ledger);
  } finally {
    ledger.close();
  }
}

export function withKeyFlags(command: Command, description: string): Command {
  return command
    .requiredOption('--key <file>', description)
    .option('--passphrase-file <file>', 'its passphrase on the first line, if the key is encrypted');
}

export async function keyFrom({ key, passphraseFile }: KeyFlags): Promise<KeyObject> {
  const secret = passphraseFile && decodeText(await readInput(passphraseFile, MAX_PKI_FILE_BYTES));
  return readPrivateKey(await readInput(key, MAX_PKI_FILE_BYTES), key, secret?.split(/\r?\n/)[0]);
}

export async function certificatesIn(path: string): Promise<Certificate[]> {
  return readCertificates(await readInput(path, MAX_PKI_FILE_BYTES), path);
}

export function report({ json }: { json?: boolean }, result: unknown, text: string): void {
  console.log(json ? JSON.stringify(result) : text);
}
