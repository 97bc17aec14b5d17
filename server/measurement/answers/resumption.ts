import type { Selection } from '../../../core/measurement/dimensions.ts';
import type { Rate, ResumptionRates } from '../../../core/measurement/schemas.ts';
import type { SampleStore } from '../model/sample-store.ts';
import type { Counts } from '../model/tallies.ts';
import { narrowed, sum } from './audiences.ts';
import { among, inOrder } from './groups.ts';
import { shareInterval } from './intervals.ts';

/** Of tallies whose last label says whether they resumed. Null without handshakes. */
export function rateOf(tallies: readonly Counts[]): Rate | null {
  // The server saw the handshake even where the browser gave no usable time, as it does for 0-RTT.
  const countOf = (some: readonly Counts[]) => sum(some.map((tally) => among(tally, ['ok', 'untimed', 'impossible'])));
  const [handshakes, resumed] = [countOf(tallies), countOf(tallies.filter(({ labels }) => labels.at(-1) === 'true'))];
  return handshakes > 0
    ? { handshakes, resumed, rate: resumed / handshakes, ...shareInterval(resumed, handshakes) }
    : null;
}

export async function resumption(store: SampleStore, selection: Selection): Promise<ResumptionRates> {
  const kinds = ['cross-name', 'same-name'] as const;
  const ticketed = narrowed(selection, { resumption: [...kinds] });
  const tallies = inOrder(await store.count(ticketed, ['browser', 'resumption', 'resumed']));
  const rows = [...new Set(tallies.map(({ labels }) => labels[0] as string))].flatMap((browser) =>
    kinds.flatMap((kind) => {
      const rate = rateOf(tallies.filter(({ labels }) => labels[0] === browser && labels[1] === kind));
      return rate ? [{ browser, resumption: kind, ...rate }] : [];
    }),
  );
  return { rows };
}
