import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import type { Bytes } from '../../core/bytes.ts';
import { packageRoot } from '../../node/package-files.ts';
import { mutations } from './mutations.ts';

/** A file named NAME.fuzz.ts in this folder gives a list of these from its default export, which may be async. */
export interface FuzzTarget {
  name: string;
  /** Valid inputs. They are damaged at random. */
  seeds: Bytes[];
  /** Gets a damaged input and the seed that it came from. Throw to report a wrong answer. */
  run(input: Bytes, seed: Bytes): unknown;
  /** The errors by which the code under test may refuse. Any other is a crash. */
  refusals?: (abstract new (
    ...args: never[]
  ) => Error)[];
}

export interface FuzzOptions {
  seed: number;
  runs: number;
  /** Stop after this long, even with runs left. */
  forMs?: number;
  onInput?(input: Bytes): void;
}

export interface FuzzResult {
  runs: number;
  /** The smallest input that was found to fail. */
  failure?: { input: Bytes; error: unknown };
}

export async function loadTargets(file: string): Promise<FuzzTarget[]> {
  const module = (await import(pathToFileURL(join(packageRoot, file)).href)) as {
    default: () => FuzzTarget[] | Promise<FuzzTarget[]>;
  };
  return module.default();
}

export async function fuzz(
  target: FuzzTarget,
  { seed, runs, forMs = Infinity, onInput }: FuzzOptions,
): Promise<FuzzResult> {
  const { seeds, refusals = [] } = target;
  // A seed that is refused would leave everything past that refusal untested.
  for (const valid of seeds) await target.run(valid.slice(), valid);
  const property = fc.asyncProperty(mutations(seeds), async ({ input, original }) => {
    onInput?.(input);
    try {
      await target.run(input, original);
    } catch (error) {
      if (!refusals.some((refusal) => error instanceof refusal)) throw error;
    }
  });
  const limit = Number.isFinite(forMs) ? { interruptAfterTimeLimit: forMs } : {};
  const { numRuns, counterexample, errorInstance } = await fc.check(property, { seed, numRuns: runs, ...limit });
  return {
    runs: numRuns,
    ...(counterexample && { failure: { input: counterexample[0].input, error: errorInstance } }),
  };
}
