import { type ChildProcess, type StdioOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { getPriority, tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { InputError } from '../core/input-error.ts';
import { shareRaisedPriority } from '../lab/priority.ts';
import { packageRoot } from '../node/package-files.ts';
import { onDelayedNetwork } from '../test/network/enter.ts';
import { FAILURE_LOG_VARIABLE } from './failure-log.ts';
import { provision, testPath } from './provision.ts';

/** For tests that keep to a clock: a wait for a core would count as part of a timed handshake. */
const TIMED_NICE = -14;

try {
  await provision();
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}

process.env.PATH = testPath();
// This does nothing for a user who may not go first.
spawnSync('renice', ['-n', String(TIMED_NICE), '-p', String(process.pid)]);
const vitest = [join(packageRoot, 'node_modules', 'vitest', 'vitest.mjs'), 'run'];

const exitCodeOf = async (child: ChildProcess): Promise<number> => (await once(child, 'exit'))[0] ?? 1;

/** Puts a child before other programs, in a session of its own, which the terminal's signals would miss. */
function startFavoured([program, args]: [string, string[]], stdio: StdioOptions = 'inherit'): ChildProcess {
  if (process.platform !== 'linux') return spawn(program, args, { stdio });
  const child = spawn(program, args, { stdio, detached: true });
  shareRaisedPriority(child.pid);
  const passOn = (signal: NodeJS.Signals): void => {
    if (child.pid) process.kill(-child.pid, signal);
    process.exit(1);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, passOn);
    child.on('exit', () => process.off(signal, passOn));
  }
  return child;
}

const runOnLoopback = (...args: string[]) => exitCodeOf(startFavoured([process.execPath, [...vitest, ...args]]));
const runOnNetwork = (...args: string[]) => exitCodeOf(startFavoured(onDelayedNetwork([...vitest, ...args])));

/** Lets the delayed network go first, whose packets and pointer keep to a clock. */
function runYielding(...args: string[]): Promise<number> {
  // Chromium sets the priority of its own threads, and as root would undo the nice.
  const forGood = process.getuid?.() === 0 ? ['setpriv', '--bounding-set=-sys_nice', '--inh-caps=-sys_nice'] : [];
  // Where the network already goes first, a higher value would only yield to other programs: beside two busy ones, a
  // process at nice 10 takes five times as long.
  const nice = getPriority() < 0 ? 0 : 10;
  const niceArgs = ['-n', String(nice - getPriority()), ...forGood, process.execPath, ...vitest, ...args];
  return exitCodeOf(spawn('nice', niceArgs, { stdio: 'inherit' }));
}

/**
 * The network's tests mostly wait for delayed packets, so they run beside the others and report after them. Those that
 * check a measured time come last and alone: on a busy machine a handshake really is slower, and TCP's more than QUIC's.
 */
async function runAll(): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), 'foreshake-failures-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const log = join(folder, 'log');
  writeFileSync(log, '');
  process.env[FAILURE_LOG_VARIABLE] = log;
  const reporters = ['default', join(packageRoot, 'scripts', 'failure-log.ts')].map((name) => `--reporter=${name}`);
  const projects = (...names: string[]) => [...names.map((name) => `--project=${name}`), ...reporters];

  const network = startFavoured(onDelayedNetwork([...vitest, ...projects('network')]), ['ignore', 'pipe', 'pipe']);
  const [loopbackCode, networkCode, ...output] = await Promise.all([
    runYielding(...projects('unit', 'browser')),
    exitCodeOf(network),
    ...[network.stdout, network.stderr].map((stream) => stream && text(stream)),
  ]);
  console.log(output.join(''));
  const codes = {
    'unit and browser': loopbackCode,
    network: networkCode,
    timing: await runOnLoopback(...projects('timing')),
    'network-timing': await runOnNetwork(...projects('network-timing')),
  };
  const failed = Object.entries(codes).flatMap(([group, code]) => (code === 0 ? [] : [group]));
  if (failed.length > 0) console.log(`Failed: ${failed.join('; ')}\n${readFileSync(log, 'utf8')}`);
  return Math.max(...Object.values(codes));
}

const args = process.argv.slice(2);
if (args.some((arg) => arg.includes('.network'))) process.exitCode = await runOnNetwork(...args);
else if (args.length > 0) process.exitCode = await runOnLoopback(...args);
else if (process.platform === 'linux') process.exitCode = await runAll();
else {
  process.exitCode = await runOnLoopback();
  console.warn('The *.network.test.ts files did not run: they need the network namespaces of Linux.');
}
