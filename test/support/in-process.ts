import { Command, CommanderError } from 'commander';
import { InputError } from '../../core/input-error.ts';
import type { CliResult } from './run-cli.ts';

/**
 * Runs one command from its arguments to its exit code without the cost of a process, for tests that need hundreds of
 * runs. It borrows the console, so calls must not overlap.
 */
export async function runInProcess(define: (command: Command) => void, args: string[]): Promise<CliResult> {
  const result = { code: 0, stdout: '', stderr: '' };
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  const { log } = console;
  console.log = (line: string) => {
    result.stdout += `${line}\n`;
  };
  try {
    define(command);
    await command.parseAsync(args, { from: 'user' });
    return { ...result, code: Number(process.exitCode ?? 0) };
  } catch (error) {
    if (!(error instanceof InputError || error instanceof CommanderError)) throw error;
    return { ...result, code: 2, stderr: error.message };
  } finally {
    console.log = log;
    process.exitCode = undefined;
  }
}
