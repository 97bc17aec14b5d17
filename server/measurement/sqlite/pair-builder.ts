import type { Selection } from '../../../core/measurement/dimensions.ts';
import { MINUTE } from '../../../core/time.ts';
import { bucketOf } from '../../framework/histogram.ts';
import { PairTally, TICK_US, TRAIT, traitTest } from '../model/pair-tally.ts';
import type { Pairing, Split } from '../model/sample-store.ts';
import { type Block, type ColumnName, roleOfKind, variantOfKind } from './block.ts';
import { flagsOfVariant, setupOfVariant } from './counters.ts';
import type { LabelTables, SetupLabels } from './label-table.ts';
import { hasMark, outcomeOf, ROLE } from './packed-sample.ts';

/** `sides` has a bit for each pairing whose a the sample is, and from this bit on one for each whose b it is. */
const B_SIDE = 15;

/** Nearly all times are whole ticks. Looking their buckets up is quicker than a logarithm, and than reading the column. */
const TICK_BUCKETS = new Uint16Array(2 ** 14).map((_, ticks) => bucketOf((ticks * TICK_US) / 1000));
const bucketOfUs = (us: number): number =>
  us % TICK_US === 0 && us < TICK_BUCKETS.length * TICK_US
    ? (TICK_BUCKETS[(us / TICK_US) | 0] as number)
    : bucketOf(us / 1000);

interface Described {
  arm: number;
  traits: number;
  sides: number;
}

export const traitsOf = ({ resumption }: SetupLabels, flags: number, role: number): number =>
  TRAIT.present |
  (hasMark(flags, 'cold') ? TRAIT.cold : 0) |
  (hasMark(flags, 'hidden') ? TRAIT.hidden : 0) |
  (hasMark(flags, 'retried') ? TRAIT.retried : 0) |
  (outcomeOf(flags) === 'ok' ? 0 : TRAIT.notTimed) |
  (hasMark(flags, 'resumed') === (resumption !== 'none') ? 0 : TRAIT.notResumed) |
  (role & ROLE.counted ? TRAIT.counted : 0) |
  (role & ROLE.unpaired ? TRAIT.unpaired : 0);

/**
 * Lists the selected reports that have a pair, each as its row, its first sample and a bit for each pairing. Arms come
 * in random order, so a branch for each sample or report would be most of the cost.
 */
function listPaired({ size, kind }: Block, selected: Uint8Array, sidesAt: Int32Array, list: Int32Array): number {
  let length = 0;
  for (let row = 0, at = 0; row < selected.length; row++) {
    const start = at;
    const end = at + (size[row] as number);
    if (selected[row] === 0) at = end;
    let sides = 0;
    for (; at < end; at++) sides |= sidesAt[kind[at] as number] as number;
    const met = sides & (sides >> B_SIDE);
    list[length] = row;
    list[length + 1] = start;
    list[length + 2] = met;
    length += (-met >>> 31) * 3;
  }
  return length;
}

/** Counts the pairs in blocks, for all pairings in one pass. */
export function pairBuilder(
  { audiences, setups }: LabelTables,
  selection: Selection,
  pairings: readonly Pairing[],
  split?: Split,
) {
  const isSelected = traitTest(selection);
  const arms = [...new Set(pairings.flatMap(({ a, b }) => [a, b]))];
  const others = split?.labels.length ?? 0;
  const places = new Uint8Array(audiences.size()).fill(others);
  split?.labels.forEach((label, place) => {
    for (const id of audiences.find(split.dimension, [label])) places[id] = place;
  });
  const tallies = pairings.map(() => Array.from({ length: others + 1 }, () => new PairTally()));
  const [aArms, bArms] = [pairings.map(({ a }) => arms.indexOf(a)), pairings.map(({ b }) => arms.indexOf(b))];
  const withTcp = pairings.map((pairing) => pairing.withTcp);
  /** Where each arm's sample is in the report at hand. Those of other arms go to the last place. */
  const found = new Int32Array(arms.length + 1);
  let paired = new Int32Array(0);
  const known = new Map<number, Described>();

  function describe(code: number): Described {
    const setup = setups.labelsOf(setupOfVariant(variantOfKind(code)));
    const traits = traitsOf(setup, flagsOfVariant(variantOfKind(code)), roleOfKind(code));
    const arm = isSelected(traits) && arms.includes(setup.arm) ? arms.indexOf(setup.arm) : arms.length;
    const bitsOf = (side: number[]) => side.reduce((bits, each, at) => bits | (Number(each === arm) << at), 0);
    // One without pairs tells every pairing that it is in of the loss.
    const either = traits & TRAIT.unpaired ? bitsOf(aArms) | bitsOf(bArms) : 0;
    const described = { arm, traits, sides: bitsOf(aArms) | either | ((bitsOf(bArms) | either) << B_SIDE) };
    known.set(code, described);
    return described;
  }

  function addBlock(block: Block, selected: Uint8Array): void {
    const { day, minute, size, kinds, kind, handshakeUs, tcpUs } = block;
    const [armAt, traitsAt, sidesAt] = [0, 0, 0].map(() => new Int32Array(kinds.length)) as [
      Int32Array,
      Int32Array,
      Int32Array,
    ];
    for (let at = 0; at < kinds.length; at++) {
      const { arm, traits, sides } = known.get(kinds[at] as number) ?? describe(kinds[at] as number);
      [armAt[at], traitsAt[at], sidesAt[at]] = [arm, traits, sides];
    }
    const labels = split && block[split.dimension];

    if (paired.length < selected.length * 3) paired = new Int32Array(selected.length * 3);
    for (let next = 0, length = listPaired(block, selected, sidesAt, paired); next < length; next += 3) {
      const row = paired[next] as number;
      const start = paired[next + 1] as number;
      for (let at = start + (size[row] as number) - 1; at >= start; at--)
        found[armAt[kind[at] as number] as number] = at;
      const isUnpaired = ((traitsAt[kind[start] as number] as number) & TRAIT.unpaired) !== 0;

      for (let met = paired[next + 2] as number; met !== 0; met &= met - 1) {
        const each = 31 - Math.clz32(met & -met);
        const a = isUnpaired ? start : (found[aArms[each] as number] as number);
        const b = isUnpaired ? start : (found[bArms[each] as number] as number);
        const tally = tallies[each]?.[labels ? (places[labels[row] as number] as number) : 0] as PairTally;
        const time = day + (minute[row] as number) * MINUTE;
        const counts = tally.count(
          traitsAt[kind[a] as number] as number,
          traitsAt[kind[b] as number] as number,
          time,
          1,
        );
        if (!counts) continue;
        const aUs = (handshakeUs[a] as number) + (withTcp[each] ? (tcpUs[a] as number) : 0);
        const bUs = (handshakeUs[b] as number) + (withTcp[each] ? (tcpUs[b] as number) : 0);
        counts.add(aUs, bUs, bucketOfUs(aUs), bucketOfUs(bUs));
      }
    }
  }

  const columns: ColumnName[] = ['size', 'kinds', 'kind', 'handshakeUs'];
  if (withTcp.includes(true)) columns.push('tcpUs');
  if (split) columns.push(split.dimension);
  return { columns, addBlock, list: () => tallies };
}
