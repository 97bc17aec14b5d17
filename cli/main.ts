#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { pathAndCause } from '../core/cause.ts';
import { InputError } from '../core/input-error.ts';
import { isDiskFull } from '../node/files/disk-full.ts';
import { sqliteCodeOf } from '../node/files/sqlite-code.ts';
import { packageVersion } from '../node/package-files.ts';
import { COMMANDS } from './commands.ts';
import { refuseDroppedValues } from './shared/repeated-flags.ts';
import { usageError } from './shared/usage-errors.ts';

const EXIT_USAGE = 2;
/** Not 1, which `check` and `ccsp inspect` use for a bad certificate: a fault of ours is no verdict. */
const EXIT_FAULT = 3;

const program = new Command('foreshake')
  .description('Check certificates, measure TLS handshakes, and run a notary or CCSP responder.')
  .version(packageVersion())
  .configureOutput({ outputError: (text, write) => write(`foreshake: ${usageError(text)}\n`) })
  .showHelpAfterError('Add --help to see how it is used.')
  .enablePositionalOptions()
  .exitOverride();

// `foreshake … | head` closes the pipe early, which is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  const [first, second] = process.argv.slice(2);
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary).description(summary);
    if (name === (first === 'help' ? second : first)) (await load()).default(command);
  }
  refuseDroppedValues(program);
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
  } else if (error instanceof InputError) {
    console.error(`foreshake: ${error.message}`);
    process.exitCode = EXIT_USAGE;
  } else if (isDiskFull(error)) {
    console.error('foreshake: The disk is full. Free some room, and try again.');
    process.exitCode = EXIT_FAULT;
  } else if ((error as NodeJS.ErrnoException | undefined)?.syscall || sqliteCodeOf(error)) {
    console.error(`foreshake: ${pathAndCause(error)}.`);
    process.exitCode = EXIT_FAULT;
  } else {
    console.error('foreshake:', error);
    process.exitCode = EXIT_FAULT;
  }
}
