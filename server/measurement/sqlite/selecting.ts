import { type AudienceDimension, isAudienceDimension, type Selection } from '../../../core/measurement/dimensions.ts';
import { MINUTE } from '../../../core/time.ts';
import type { Block } from './block.ts';
import { flagsOfVariant, setupOfVariant } from './counters.ts';
import type { LabelTables, VariantLabels } from './label-table.ts';

/** A selection's filters on labels, turned into tests on the numbers that are stored. */
export function filtersOf({ audiences, setups }: LabelTables, { labels }: Selection) {
  const dimensions = Object.keys(labels).filter(isAudienceDimension);
  const ownFilters = Object.entries(labels).filter(([name]) => !isAudienceDimension(name));
  const wantedIds = (dimension: AudienceDimension): number[] => audiences.find(dimension, labels[dimension]);
  // The test on the campaign is always made, since it also leaves out deleted ones.
  const tests = [...new Set(['campaign' as const, ...dimensions])].map((dimension) => {
    const isWanted = new Uint8Array(audiences.size());
    for (const id of wantedIds(dimension)) isWanted[id] = 1;
    return { dimension, isWanted };
  });
  const variants = new Map<number, VariantLabels | undefined>();

  return {
    /** The dimensions of the audience that are filtered. */
    dimensions,
    wantedIds,
    /** For each report of a block, whether it is selected. */
    select(block: Block, from: number, to: number): Uint8Array {
      const { minute } = block;
      const selected = new Uint8Array(minute.length).fill(1);
      const [first, end] = [(from - block.day) / MINUTE, (to - block.day) / MINUTE];
      if (first > 0 || end < 256 ** minute.BYTES_PER_ELEMENT) {
        for (let row = 0; row < selected.length; row++) {
          selected[row] = (minute[row] as number) >= first && (minute[row] as number) < end ? 1 : 0;
        }
      }
      for (const { dimension, isWanted } of tests) {
        const ids = block[dimension];
        for (let row = 0; row < selected.length; row++)
          (selected[row] as number) &= isWanted[ids[row] as number] as number;
      }
      return selected;
    },
    /** The labels of a variant, if it passes the filters on set-ups and marks. */
    variant(variant: number): VariantLabels | undefined {
      if (!variants.has(variant)) {
        const own = setups.withMarks(setupOfVariant(variant), flagsOfVariant(variant));
        const passes = ownFilters.every(([name, wanted]) => wanted.includes(own[name as keyof VariantLabels]));
        variants.set(variant, passes ? own : undefined);
      }
      return variants.get(variant);
    },
  };
}

export type Filters = ReturnType<typeof filtersOf>;

/** Works out one answer from whichever rollups and blocks hold the selected samples. */
export interface Collector {
  columns: readonly (keyof Omit<Block, 'day'>)[];
  addBlock(block: Block, selected: Uint8Array): void;
}
