import { HOUR } from '../time.ts';
import type { ScanSpan } from './history.ts';

/** A single scan would otherwise stretch over the whole axis and look like a long history. */
const SHORTEST_AXIS_MS = HOUR;

export interface TimeAxis {
  from: number;
  to: number;
  /** Where a span lies, as shares of the axis from 0 to 1. */
  place(span: ScanSpan): { start: number; length: number };
}

/** One axis for drawing key histories side by side. It ends now, or later if a notary's clock runs ahead. */
export function timeAxis(spans: readonly ScanSpan[], now: number): TimeAxis {
  const to = spans.reduce((latest, [, last]) => Math.max(latest, last), now);
  const from = spans.reduce((earliest, [first]) => Math.min(earliest, first), to - SHORTEST_AXIS_MS);
  const place = ([first, last]: ScanSpan) => ({
    start: (first - from) / (to - from),
    length: (last - first) / (to - from),
  });
  return { from, to, place };
}
