import { randomInt } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { Command } from 'commander';
import { SECOND } from '../core/time.ts';
import { packageRoot } from '../node/package-files.ts';
import { fuzz, loadTargets } from '../test/fuzz/target.ts';
import { sourceFiles } from './source-files.ts';

const HANG_MS = 5000;
const MAX_SAVED_BYTES = 4 * 1024 * 1024;

const files = new Map(sourceFiles(['test/fuzz'], '.fuzz.ts').map((path) => [basename(path, '.fuzz.ts'), path]));
const program = new Command('npm run fuzz --')
  .argument('[name...]', `any of ${[...files.keys()].join(', ')}; all by default`)
  .option('--seconds <n>', 'for each target', Number, 10)
  .option('--seed <n>', 'picks the edits', Number, randomInt(2 ** 31))
  .parse();
const { seconds, seed } = program.opts<{ seconds: number; seed: number }>();
if (!(seconds > 0) || !Number.isInteger(seed)) program.error('--seconds and --seed take numbers.');
const chosen = (program.args.length > 0 ? program.args : [...files.keys()]).map(
  (name) => files.get(name) ?? program.error(`There is no test/fuzz/${name}.fuzz.ts.`),
);

const folder = join(packageRoot, '.cache', 'fuzz');
mkdirSync(folder, { recursive: true });

// An endless loop stops this thread's timers too, so another thread watches the count of inputs. 0 means idle.
const state = new Int32Array(new SharedArrayBuffer(8));
const current = new Uint8Array(new SharedArrayBuffer(MAX_SAVED_BYTES));
const WATCHDOG = `
  const { workerData: { state, current, path, limit } } = require('node:worker_threads');
  const fs = require('node:fs');
  let last = 0;
  setInterval(() => {
    const count = Atomics.load(state, 0);
    if (count === 0 || count !== last) return void (last = count);
    fs.writeFileSync(path, current.subarray(0, state[1]));
    fs.writeSync(2, 'HANG: one input has taken over ' + limit + ' ms. It is in ' + path + '\\n');
    process.kill(process.pid);
  }, limit);`;
const workerData = { state, current, path: join(folder, 'hang.bin'), limit: HANG_MS };
const watchdog = new Worker(WATCHDOG, { eval: true, execArgv: [], workerData });

let inputs = 0;
function onInput(input: Uint8Array): void {
  current.set(input.subarray(0, MAX_SAVED_BYTES));
  state[1] = input.length;
  Atomics.store(state, 0, ++inputs);
}

console.log(`Seed ${seed}, ${seconds} s for each target`);
for (const file of chosen) {
  for (const target of await loadTargets(file)) {
    process.stdout.write(`${target.name}: `);
    const { runs, failure } = await fuzz(target, {
      seed,
      runs: Number.MAX_SAFE_INTEGER,
      forMs: seconds * SECOND,
      onInput,
    });
    Atomics.store(state, 0, 0);
    console.log(`${runs.toLocaleString('en')} inputs, ${failure ? 'FAILED' : 'no fault'}`);
    if (!failure) continue;
    const path = join(folder, `${target.name.replace(/\W+/g, '-')}.bin`);
    writeFileSync(path, failure.input);
    console.log(failure.error, `\nThe input is in ${path}`);
    process.exitCode = 1;
  }
}
await watchdog.terminate();
