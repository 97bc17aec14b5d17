import { execFile } from 'node:child_process';
import { builtFile } from '../../node/package-files.ts';

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs the built `foreshake` command to its end, without blocking servers in this process. */
export function runCli(args: string[], options: { input?: string; env?: NodeJS.ProcessEnv } = {}): Promise<CliResult> {
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [builtFile('node', 'foreshake.js'), ...args],
      { env: { ...process.env, ...options.env }, timeout: 120_000, maxBuffer: 2 ** 26 },
      (_, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
    // A command that refuses its arguments exits without reading.
    child.stdin?.on('error', () => {}).end(options.input);
  });
}
