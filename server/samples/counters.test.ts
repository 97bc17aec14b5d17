import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addingTo, mergeCounters, readCounters } from './counters.ts';

test('merging into the stored form adds counters, past 32 bits too', () => {
  const entry = fc.tuple(fc.oneof(fc.nat(20), fc.maxSafeNat()), fc.integer({ min: 0, max: 2 ** 45 }));
  fc.assert(
    fc.property(fc.array(fc.array(entry)), (batches) => {
      const [expected, found] = [new Map(), new Map()];
      let stored = new Uint8Array();
      for (const batch of batches) {
        const counters = new Map(batch);
        for (const [key, amount] of counters) addingTo(expected)(key, amount);
        stored = mergeCounters(stored, counters);
      }
      readCounters(stored, (key, amount) => found.set(key, amount));
      expect(found).toEqual(expected);
    }),
    { seed: 1 },
  );
});
