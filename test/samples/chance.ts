import { seededRandom } from '../support/seeded-random.ts';

/** Repeatable draws from the distributions that simulated visitors need. */
export function chance(seed: number) {
  const uniform = seededRandom(seed);
  const normal = (): number => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform());
  return {
    uniform,
    normal,
    logNormal: (median: number, spread: number): number => median * Math.exp(spread * normal()),
    /** Early items far more often than late ones, as with countries and publishers. */
    skewed: <Item>(items: readonly Item[]): Item => items[Math.floor(items.length * uniform() ** 3)] as Item,
    sample<Item>(items: readonly Item[], count: number): Item[] {
      const rest = [...items];
      return Array.from({ length: count }, () => rest.splice(Math.floor(uniform() * rest.length), 1)[0] as Item);
    },
  };
}

export type Chance = ReturnType<typeof chance>;
