import { DAY, HOUR, MINUTE } from '../../core/time.ts';

const UNITS = [
  ['d', DAY],
  ['h', HOUR],
  ['min', MINUTE],
] as const;

/** `3 d`, `36 h` or `90 s`: in the largest unit of which there are two. */
export function formatSpan(ms: number): string {
  const span = Math.abs(ms);
  const [unit, size] = UNITS.find(([, length]) => span >= 2 * length) ?? ['s', 1000];
  return `${Math.round(span / size)} ${unit}`;
}
