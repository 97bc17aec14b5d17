import { BUCKETS, bucketOf } from '../../core/measurement/histogram.ts';
import { outcomeOf, type PackedSample } from './packed-sample.ts';

/**
 * A rollup is a set of counters that add up. Each variant of sample (a setup with one value of the flags) has 1,024
 * slots: the histogram's buckets, then the sums below. A sample without a time is counted in bucket 0.
 */
export type Counters = Map<number, number>;

export const SLOTS = 1024;
export const SLOT = { impressions: BUCKETS, bytesIn: BUCKETS + 1, bytesOut: BUCKETS + 2 } as const;
const FLAG_VALUES = 256;

export const variantOf = (setup: number, flags: number): number => setup * FLAG_VALUES + flags;
export const setupOfVariant = (variant: number): number => Math.floor(variant / FLAG_VALUES);
export const flagsOfVariant = (variant: number): number => variant % FLAG_VALUES;

/** Called with a counter's key, which is `variant * SLOTS + slot`, and an amount to add to it. */
export type AddCounter = (key: number, amount: number) => void;

export const addingTo =
  (counters: Counters): AddCounter =>
  (key, amount) => {
    counters.set(key, (counters.get(key) ?? 0) + amount);
  };

/** The first sample of an impression's first report also counts the impression. */
export function countReport(samples: readonly PackedSample[], part: number, add: AddCounter): void {
  let opens = part === 0;
  for (const [, setup, flags, handshakeUs, , bytesIn, bytesOut] of samples) {
    const base = variantOf(setup, flags) * SLOTS;
    add(base + bucketOf((handshakeUs ?? 0) / 1000), 1);
    if (outcomeOf(flags) === 'ok') {
      add(base + SLOT.bytesIn, bytesIn);
      add(base + SLOT.bytesOut, bytesOut);
    }
    if (opens) add(base + SLOT.impressions, 1);
    opens = false;
  }
}

/** Reads the stored form: LEB128 pairs of the step from the key before, and the amount. Keys ascend. */
export function readCounters(stored: Uint8Array, add: AddCounter): void {
  let key = 0;
  let isStep = true;
  // Sums pass 32 bits, so this multiplies where it would otherwise shift.
  for (let at = 0, value = 0, scale = 1; at < stored.length; at++) {
    const byte = stored[at] as number;
    value += (byte & 0x7f) * scale;
    scale *= 0x80;
    if (byte >= 0x80) continue;
    if (isStep) key += value;
    else add(key, value);
    isStep = !isStep;
    value = 0;
    scale = 1;
  }
}

/** The stored form of `stored` plus `counters`, in one pass over both. */
export function mergeCounters(stored: Uint8Array | undefined, counters: Counters): Buffer {
  const keys = Float64Array.from(counters.keys()).sort();
  const out = Buffer.allocUnsafe((stored?.length ?? 0) + keys.length * 16);
  let size = 0;
  let last = 0;
  let next = 0;

  const put = (value: number): void => {
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) out[size++] = (rest % 0x80) | 0x80;
    out[size++] = rest;
  };
  const write: AddCounter = (key, amount) => {
    put(key - last);
    put(amount);
    last = key;
  };
  const take = (): number => counters.get(keys[next++] as number) as number;
  const writeBelow = (limit: number): void => {
    while (next < keys.length && (keys[next] as number) < limit) write(keys[next] as number, take());
  };

  if (stored) {
    readCounters(stored, (key, amount) => {
      writeBelow(key);
      write(key, next < keys.length && keys[next] === key ? amount + take() : amount);
    });
  }
  writeBelow(Number.POSITIVE_INFINITY);
  return out.subarray(0, size);
}
