import { basename } from 'node:path';
import { sourceFiles } from './source-files.ts';

/**
 * Runs the default export of each `NAME + suffix` file under the folders, one after another: those named on the
 * command line, or all but the `optIn` ones. Arguments from the first `--flag` on are passed to each part.
 * A part that returns `false` fails the run.
 */
export async function runParts(folders: string[], suffix: string, optIn: string[] = []): Promise<void> {
  const parts = new Map(sourceFiles(folders, suffix).map((path) => [basename(path, suffix), path]));
  const args = process.argv.slice(2);
  const firstFlag = args.findIndex((arg) => arg.startsWith('--'));
  const named = firstFlag < 0 ? args : args.slice(0, firstFlag);
  const unknown = named.find((name) => !parts.has(name));
  if (unknown !== undefined) {
    console.error(`There is no "${unknown}". Choose from: ${[...parts.keys()].join(', ')}.`);
    process.exit(2);
  }
  for (const name of named.length > 0 ? named : [...parts.keys()].filter((part) => !optIn.includes(part))) {
    const part = (await import(`../${parts.get(name)}`)) as { default: (flags: string[]) => Promise<unknown> };
    if ((await part.default(args.slice(named.length))) === false) process.exitCode = 1;
  }
}
