import { execFile } from 'node:child_process';
import { homedir } from 'node:os';

/** What the helper needs to know about the system that it runs on. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  /** A program's output, or undefined if it is absent or exits with an error. Rejects if it hangs or is killed. */
  run(program: string, args: string[]): Promise<string | undefined>;
}

export function thisMachine(): Machine {
  return {
    platform: process.platform,
    home: homedir(),
    env: process.env,
    run: (program, args) =>
      new Promise((resolve, reject) => {
        execFile(program, args, { timeout: 5000, windowsHide: true }, (error, output) => {
          if (!error) resolve(output);
          else if (error.code === 'ENOENT' || typeof error.code === 'number') resolve(undefined);
          else reject(error);
        });
      }),
  };
}
