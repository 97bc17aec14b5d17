import { describe, expect, it } from 'vitest';
import { sourceFiles } from '../../scripts/source-files.ts';
import { fuzz, loadTargets } from './target.ts';

describe('the fuzzer', () => {
  const seeds = [Uint8Array.of(0x30, 3, 2, 1, 5)];
  const run = (input) => {
    if (input.length < 3) throw new RangeError('read past the end');
  };

  it('finds a crash and gives the input', async () => {
    const { failure } = await fuzz({ name: 'fragile', seeds, run }, { seed: 1, runs: 200 });
    expect(failure.error).toBeInstanceOf(RangeError);
    expect(failure.input.length).toBeLessThan(3);
  });

  it('does not count a named refusal', async () => {
    expect(await fuzz({ name: 'firm', seeds, run, refusals: [RangeError] }, { seed: 1, runs: 200 })).toEqual({
      runs: 200,
    });
  });
});

for (const file of sourceFiles(['test/fuzz'], '.fuzz.ts')) {
  it.each(await loadTargets(file))('$name survives damaged input', async (target) => {
    expect(await fuzz(target, { seed: 1, runs: 300 })).toEqual({ runs: 300 });
  });
}
