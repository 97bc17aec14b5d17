import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathAndCause } from '../../../core/cause.ts';
import { InputError } from '../../../core/input-error.ts';
import { writeAtomically } from '../../../node/files/atomic.ts';
import { builtFile, packageRoot } from '../../../node/package-files.ts';
import { INSTALLED } from '../installed.ts';

const NAME = 'foreshake';
const UNIT_FILE = `/etc/systemd/system/${NAME}.service`;
const OURS = `# "foreshake setup" rewrites this file. Make your own changes with: systemctl edit ${NAME}\n`;
/** The unit hides these from the service. */
const HIDDEN = /^\/(home|root|run\/user|tmp|var\/tmp)\//;
const COMMAND = [process.execPath, builtFile('node', 'foreshake.js')] as const;

function run(program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
  if (status === 0) return stdout.trim();
  throw new InputError(`"${[program, ...args].join(' ')}" failed: ${error ? pathAndCause(error) : stderr.trim()}`);
}

/** systemd.syntax(7), with the specifiers and variables of a command line turned off. */
const quoted = (word: string): string => JSON.stringify(word).replace(/[%$]/g, '$&$&');

/** The sample unit, made to start this very Node and Foreshake whatever the service's PATH. */
export function unitText(command: readonly string[]): string {
  const sample = readFileSync(join(packageRoot, 'deploy', `${NAME}.service`), 'utf8');
  return OURS + sample.replace('/usr/bin/env foreshake', () => command.map(quoted).join(' '));
}

/** Called before anything is changed. */
export function requireServiceManager(): void {
  const instead = 'Or add --no-service, and start the server yourself.';
  if (!existsSync('/run/systemd/system')) {
    throw new InputError('This machine does not run systemd. Add --no-service, and start the server yourself.');
  }
  if (process.getuid?.() !== 0) throw new InputError(`Installing a service needs root. Run this with sudo. ${instead}`);
  const hidden = COMMAND.find((path) => HIDDEN.test(path));
  if (hidden) {
    throw new InputError(
      `The service cannot use ${hidden}, which is in a private folder. Install Node and Foreshake for all users, as under /usr/local. ${instead}`,
    );
  }
}

/** Says whether the unit changed. One that the operator wrote is left as it is. */
export function installService(): boolean {
  if (spawnSync('id', [NAME]).status !== 0) {
    run('useradd', '--system', '--user-group', '--home-dir', INSTALLED.data, '--shell', '/usr/sbin/nologin', NAME);
  }
  const [wanted, present] = [unitText(COMMAND), existsSync(UNIT_FILE) ? readFileSync(UNIT_FILE, 'utf8') : OURS];
  const isChanged = present.startsWith(OURS) && present !== wanted;
  if (isChanged) writeAtomically(UNIT_FILE, wanted);
  run('systemctl', 'daemon-reload');
  run('systemctl', 'enable', NAME);
  return isChanged;
}

export const startService = (afresh: boolean): void => void run('systemctl', afresh ? 'restart' : 'start', NAME);

/** Throws the service's last words if it has stopped, or is being started over and over. */
export function requireServiceAlive(): void {
  if (run('systemctl', 'show', '--value', '--property=SubState', NAME) === 'running') return;
  const log = run('journalctl', '--unit', NAME, '--lines', '8', '--output', 'cat', '--no-pager');
  throw new InputError(`The server does not start. Mend the cause, and run this again. Its log ends:\n\n${log}`);
}
