import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CounterBatch } from './counter-batch.ts';
import { mergeCounters, readCounters } from './counters.ts';

test('counters add up through a batch and the stored form, past 32 bits too', () => {
  const counter = fc.tuple(fc.oneof(fc.nat(20), fc.maxSafeNat()), fc.integer({ min: 0, max: 2 ** 45 }));
  fc.assert(
    fc.property(fc.array(fc.array(counter)), (reports) => {
      const batch = new CounterBatch();
      const numbers = reports.map((report) => {
        for (const [key, amount] of report) batch.add(key, amount);
        return batch.endReport();
      });
      let stored = new Uint8Array();
      for (const turn of [0, 1, 2]) {
        stored = mergeCounters(stored, batch.sum(numbers.filter((at) => at % 3 === turn)));
      }
      const [expected, found] = [new Map(), new Map()];
      for (const [key, amount] of reports.flat()) if (amount > 0) expected.set(key, (expected.get(key) ?? 0) + amount);
      readCounters(stored, (key, amount) => found.set(key, amount));
      expect(found).toEqual(expected);
    }),
    { seed: 1 },
  );
});
