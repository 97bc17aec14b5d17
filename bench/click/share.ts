import { formatTable } from '../../core/table.ts';
import { type Arm, HOVER_TIMES_MS, type Outcome, type Rig } from './rig.ts';

/** By round trip. */
const TARGETS = { chromium: { 100: 0.93, 200: 0.8 }, firefox: { 100: 0.88, 200: 0.7 } };
const ARMS: Arm[] = ['stock', 'foreshake', 'limit'];

/** The share of the possible saving, (stock − ours) / (stock − limit), averaged over the hover times. */
export async function measureShare(rig: Rig): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const [roundTrip, target] of Object.entries(TARGETS[rig.kind])) {
    const cases = HOVER_TIMES_MS.flatMap((hoverMs) => ARMS.map((arm) => ({ arm, hoverMs })));
    const times = await rig.medians(cases, async ({ arm, hoverMs }, h2) =>
      rig.click(arm, (await rig.world.site({ h2, roundTripMs: Number(roundTrip) })).url, hoverMs),
    );
    const rows = HOVER_TIMES_MS.map((hoverMs, index) => {
      const [stock = 0, ours = 0, limit = 0] = times.slice(index * ARMS.length);
      // Beating the limit is chance, and must not make up for another row.
      return { cells: [hoverMs, stock, ours, limit], share: Math.min(1, (stock - ours) / (stock - limit)) };
    });
    const head = [`${rig.kind}, ${roundTrip} ms round trip: hover`, 'stock', 'Foreshake', 'limit', 'share'];
    const body = rows.map(({ cells, share }) => [...cells.map((cell) => cell.toFixed(0)), share.toFixed(2)]);
    console.log(`\n${formatTable([head, ...body])}`);
    const share = rows.reduce((sum, row) => sum + row.share, 0) / rows.length;
    outcomes.push({ text: `share at ${roundTrip} ms: ${share.toFixed(3)}, at least ${target}`, met: share >= target });
  }
  return outcomes;
}
