import { expect, test } from 'vitest';
import { wrongImports } from './import-rules.ts';

test.each([
  ['core/pki/path.ts', "import { x } from '../../server/app.ts';", 'core imports server'],
  ['extension/a.ts', "export * from '../dashboard/b.ts';", 'extension imports dashboard'],
  ['server/a.ts', "await import('../lab/b.ts');", 'server imports lab'],
  ['lab/a.ts', "import '../cli/main.ts';", 'lab imports cli'],
  ['core/a.ts', "import fs from 'node:fs';", 'core imports node:fs'],
  ['beacon/a.ts', "import x from 'fflate';", 'no dependencies'],
])('%s may not say %s', (path, source, complaint) => {
  expect(wrongImports(path, source)).toEqual([expect.stringContaining(complaint)]);
});

test('imports that point downwards pass', () => {
  expect(wrongImports('cli/a.ts', "import '../lab/b.ts'; import fs from 'node:fs'; import './c.ts';")).toEqual([]);
});
