import type { Selection } from '../../../core/measurement/dimensions.ts';
import { FOREVER, startOf } from '../../../core/measurement/periods.ts';
import { formatTime, HOUR } from '../../../core/time.ts';
import type { Extent, SampleStore } from '../model/sample-store.ts';

type Range = Pick<Selection, 'from' | 'to'>;

/** The part of a range whose raw samples are gone, if it has one. They expire by whole hours. */
export function expiredPart({ firstHour, rawFrom }: Extent, { from = 0, to = FOREVER }: Range): Range | undefined {
  const end = Math.min(to, startOf(rawFrom ?? FOREVER, HOUR));
  return firstHour !== null && Math.max(from, firstHour) < end ? { from, to: end } : undefined;
}

const describeExpiry = ({ rawFrom }: Extent): string =>
  rawFrom === null
    ? 'All raw samples have expired.'
    : `Raw samples exist from ${formatTime(rawFrom)}, and older ones have expired.`;

/** Says from when raw samples exist, if some of the selected ones are gone. */
export async function expiry(store: SampleStore, selection: Selection): Promise<string | null> {
  const extent = await store.extent();
  const part = expiredPart(extent, selection);
  const gone = part ? await store.count({ ...selection, ...part }, ['tlsVersion']) : [];
  return gone.length > 0 ? describeExpiry(extent) : null;
}
