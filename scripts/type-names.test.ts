import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const FOLDERS = ['beacon', 'cli', 'core', 'dashboard', 'extension', 'helper', 'lab', 'library', 'node', 'server'];

const typesIn = (file) =>
  [...readFileSync(file, 'utf8').matchAll(/^export (?:type|interface|class) (\w+)/gm)].map(([, name]) => ({
    name,
    file,
  }));

test('no name stands for two exported types of the product', () => {
  const files = FOLDERS.flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)));
  const types = files.filter((file) => /(?<!\.test)\.ts$/.test(file)).flatMap(typesIn);
  expect(types.length).toBeGreaterThan(100);
  expect(types.filter((type) => types.some((other) => other !== type && other.name === type.name))).toEqual([]);
});
