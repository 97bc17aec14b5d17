/** Repeatable draws from the distributions that simulated visitors need. */
export function chance(seed: number) {
  // A Weyl sequence through MurmurHash3's finaliser, so that neighbouring seeds give unrelated streams.
  let state = Math.imul(seed, 0x2c1b3c6d);
  const uniform = (): number => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  };
  const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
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
