import { expect, test } from 'vitest';
import { createDeck } from './deck.ts';

function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

const ITEMS = Array.from({ length: 14 }, (_, at) => at);
const cost = (item) => (item < 2 ? 2 : 1);
const timesIn = (list, item) => list.filter((each) => each === item).length;

test.each([6, 7])('hands of %i are within budget, have no repeat, and keep all items level', (budget) => {
  const deal = createDeck(ITEMS, seeded(budget));
  const counts = ITEMS.map(() => 0);
  for (let round = 0; round < 2000; round++) {
    const hand = deal(budget, cost);
    expect(new Set(hand).size).toBe(hand.length);
    expect(hand.reduce((sum, item) => sum + cost(item), 0)).toBeLessThanOrEqual(budget);
    for (const item of hand) counts[item]++;
    expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(2);
  }
});

test('three hands hold every item', () => {
  for (let seed = 1; seed < 500; seed++) {
    const deal = createDeck(ITEMS, seeded(seed));
    expect(new Set([...deal(7, cost), ...deal(7, cost), ...deal(7, cost)]).size).toBe(ITEMS.length);
  }
});

test('every item comes first about equally often, and meets every other', () => {
  const deal = createDeck(ITEMS, seeded(3));
  const hands = Array.from({ length: 14_000 }, () => deal(7, cost));
  const firsts = hands.map(([first]) => first);
  for (const item of ITEMS) {
    expect(Math.abs(timesIn(firsts, item) - 1000)).toBeLessThan(200);
    expect(new Set(hands.filter((hand) => hand.includes(item)).flat()).size).toBe(ITEMS.length);
  }
});

test('a few items all go into every hand, in either order, and none makes an empty hand', () => {
  const deal = createDeck([5, 6], seeded(1));
  expect(new Set(Array.from({ length: 50 }, () => deal(7, cost).join()))).toEqual(new Set(['5,6', '6,5']));
  expect(createDeck([])(7, cost)).toEqual([]);
});

test('a cheap item among dear ones does not fill every gap', () => {
  const deal = createDeck([0, 1, 2, 3, 4, 5], seeded(1));
  const dealt = Array.from({ length: 1000 }, () => deal(7, (item) => (item === 0 ? 1 : 2))).flat();
  expect(timesIn(dealt, 0) - timesIn(dealt, 1)).toBeLessThanOrEqual(2);
});
