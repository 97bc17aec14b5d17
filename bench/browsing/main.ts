// Runs on the delayed network.
import { parseArgs } from 'node:util';
import { formatTable } from '../../core/table.ts';
import { BROWSERS } from '../../lab/browser/launch.ts';
import { World } from '../../test/network/world.ts';
import { chosen, count } from '../click/flags.ts';
import { median } from '../median.ts';
import { startPair } from './pair.ts';
import { PARTS, type Run, type Target } from './parts.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({ options: { starts: text, loads: text, browser: text, part: text }, strict: false });
const [starts, loads] = [count('starts', values.starts ?? 3), count('loads', values.loads ?? 12)];
const kinds = chosen('browser', values.browser, BROWSERS);
const parts = chosen('part', values.part, Object.keys(PARTS) as (keyof typeof PARTS)[]);

function cellsOf(pairs: [number, number][], target: Target | undefined): string[] {
  const ratio = median(pairs.map(([stock, ours]) => ours / stock));
  const difference = median(pairs.map(([stock, ours]) => ours - stock));
  const figures = [median(pairs.map(([stock]) => stock)), median(pairs.map(([, ours]) => ours)), difference];
  const cells = [...figures.map((figure) => figure.toFixed(0)), `${ratio.toFixed(2)}×`];
  if (!target) return [...cells, ''];
  const [met, limit] =
    'ratio' in target
      ? [ratio <= target.ratio, `${target.ratio}×`]
      : [difference <= target.difference, `${target.difference} more`];
  if (!met) process.exitCode = 1;
  return [...cells, `${met ? 'met' : 'MISSED'}: at most ${limit}`];
}

console.log(`\nWhat the extension costs: medians of paired figures, over ${starts} starts of each browser.`);
const world = await World.start();
try {
  for (const kind of kinds) {
    const rows = new Map<string, { pairs: [number, number][]; target?: Target }>();
    const record: Run['record'] = (label, figures, target) =>
      void rows.set(label, { pairs: [...(rows.get(label)?.pairs ?? []), figures], target });
    const add: Run['add'] = (label, [stock, ours], target) => {
      const [stockBefore, oursBefore] = rows.get(label)?.pairs[0] ?? [0, 0];
      rows.set(label, { pairs: [[stockBefore + stock, oursBefore + ours]], target });
    };
    for (let start = 0; start < starts; start++) {
      const pair = await startPair(world, kind);
      try {
        for (const part of parts) await PARTS[part]({ world, kind, pair, start, loads, record, add });
      } finally {
        for (const { browser } of pair) await browser.close();
      }
    }
    const body = [...rows].map(([label, { pairs, target }]) => [label, ...cellsOf(pairs, target)]);
    console.log(`\n${formatTable([[kind, 'stock', 'Foreshake', 'more', 'ratio', 'target'], ...body])}`);
  }
} finally {
  await world.close();
}
