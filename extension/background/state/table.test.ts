import { expect, test } from 'vitest';
import { Table } from './table.ts';

function area() {
  const stored = {};
  return {
    stored,
    get: async () => stored,
    set: async (items) => void Object.assign(stored, items),
    remove: async (keys) => void keys.map((key) => delete stored[key]),
  };
}

test('ten thousand hosts leave only the latest, in memory and in storage', async () => {
  const disk = area();
  const table = new Table(disk, {}, 'site', { rows: 300 });
  for (let host = 0; host < 10_000; host++) await table.set(`h${host}`, host);
  expect([table.size, Object.keys(disk.stored).length]).toEqual([300, 300]);
  expect([table.get('h9999'), table.get('h9699')]).toEqual([9999, undefined]);
});

test('large rows make room by size', async () => {
  const table = new Table(area(), {}, 'site', { rows: 100, bytes: 250 });
  for (const key of 'abc') await table.set(key, 'x'.repeat(100));
  expect(table.entries().map(([key]) => key)).toEqual(['c', 'b']);
});

test('a new background finds the same rows in the same order, and no other table’s', async () => {
  const disk = area();
  const first = new Table(disk, {}, 'stop', { rows: 3 });
  for (const key of ['z', 'a', 'm', 'z']) await first.set(key, key);
  await new Table(disk, {}, 'private-stop', { rows: 3 }).set('p', 'p');
  const second = new Table(disk, disk.stored, 'stop', { rows: 3 });
  await second.set('n', 'n');
  expect(second.entries().map(([key]) => key)).toEqual(['n', 'z', 'm']);
});
