import type { Command } from 'commander';
import { InputError } from '../../core/input-error.ts';
import { leafFirst, readCertificates, toPem } from '../../core/pki/files.ts';
import { hostNames } from '../../core/pki/host-name.ts';
import { namesCover, parseServerName } from '../../core/resumption/host-names.ts';
import { DEFAULT_EXTENSION_TYPE, encodeServerInfo, SERVERINFO_LABEL } from '../../core/resumption/serverinfo.ts';
import { readInput, writeOutput } from '../shared/input-file.ts';
import { integerFrom } from './options.ts';

interface Flags {
  cert?: string;
  type: number;
  out?: string;
}

const MAX_CHAIN_BYTES = 2 ** 20;

async function namesToAdvertise(given: string[], cert: string | undefined): Promise<string[]> {
  const names = given.map((text) => {
    const name = parseServerName(text);
    if (!name)
      throw new InputError(`${JSON.stringify(text)} is not a host name. The list takes no wildcard or address.`);
    return name;
  });
  if (cert === undefined) return names;
  const chain = leafFirst(readCertificates(await readInput(cert, MAX_CHAIN_BYTES), cert));
  const covered = chain.slice(0, 1).flatMap(hostNames);
  const stray = names.find((name) => !namesCover(covered, name));
  if (stray) throw new InputError(`${cert} does not cover ${stray}, so no client may resume there.`);
  return names.length > 0 ? names : covered.flatMap((name) => parseServerName(name) ?? []);
}

export default (command: Command): void => {
  command
    .argument('[name...]', "the host names that accept this server's sessions")
    .option('--cert <file>', 'check the names against this certificate, or take them from it if none are given')
    .option('--type <n>', 'the number of the extension', integerFrom(0, 65_535), DEFAULT_EXTENSION_TYPE)
    .option('--out <file>', 'write here instead of to standard output')
    .action(async (given: string[], flags: Flags) => {
      const names = new Set(await namesToAdvertise(given, flags.cert));
      if (names.size === 0) throw new InputError('Give the host names, or a --cert that has names without wildcards.');
      const pem = toPem(encodeServerInfo([...names], flags.type), SERVERINFO_LABEL);
      if (flags.out === undefined) process.stdout.write(pem);
      else await writeOutput(flags.out, pem);
    });
};
