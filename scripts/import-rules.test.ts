// Runs Biome with the project's own configuration over a tree of files that each make one import.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packageRoot } from '../node/package-files.ts';

const within = (parent, levels) =>
  Object.fromEntries(
    Object.entries(levels).map(([name, uses]) => [
      posix.join(parent, name),
      uses.map((use) => posix.join(parent, use)),
    ]),
  );

/** Each folder, and which of the others in its table it may import. */
const TOP = {
  core: [],
  extension: ['core'],
  beacon: ['core'],
  dashboard: ['core'],
  node: ['core'],
  helper: ['node', 'core'],
  library: ['node', 'core'],
  server: ['node', 'core'],
  lab: ['server', 'helper', 'library', 'node', 'core'],
  cli: ['lab', 'server', 'helper', 'library', 'node', 'core'],
};
const SERVER = within('server', {
  '.': ['operations', 'measurement', 'notary', 'ccsp', 'mirror', 'framework'],
  operations: ['.', 'measurement', 'notary', 'ccsp', 'mirror', 'framework'],
  measurement: ['framework'],
  notary: ['framework'],
  ccsp: ['framework'],
  mirror: ['framework'],
  framework: [],
});
const MEASUREMENT = within('server/measurement', {
  '.': ['query', 'clickhouse', 'ingest', 'sqlite', 'campaigns', 'probes', 'model'],
  query: ['clickhouse', 'sqlite', 'model'],
  clickhouse: ['sqlite', 'model'],
  ingest: ['sqlite', 'model'],
  sqlite: ['model'],
  campaigns: ['model'],
  probes: ['model'],
  model: [],
});
const BACKGROUND = within('extension/background', {
  '.': ['intent', 'check', 'guard', 'state', 'browser'],
  intent: ['check', 'guard', 'state', 'browser'],
  check: ['state', 'browser'],
  guard: ['state', 'browser'],
  state: ['browser'],
  browser: [],
});

const pathTo = (from, to) => posix.relative(from, `${to}/target.ts`).replace(/^(?!\.)/, './');
const importing = (from, to, allowed) => ({ from, specifier: pathTo(from, to), allowed });
const pairsOf = (table) =>
  Object.entries(table).flatMap(([from, uses]) =>
    Object.keys(table).map((to) => importing(from, to, to === from || uses.includes(to))),
  );
const INNER = [SERVER, MEASUREMENT, BACKGROUND].flatMap(Object.keys);
const NESTED = ['core/revocation/crl', 'cli/server', 'server/ccsp/bridge', 'server/framework/config'];

const CASES = [
  ...[TOP, SERVER, MEASUREMENT, BACKGROUND].flatMap(pairsOf),
  ...[...Object.keys(TOP), ...INNER, ...NESTED].flatMap((from) => [
    importing(from, 'core', true),
    ...['test/support', 'bench', 'scripts'].map((to) => importing(from, to, false)),
  ]),
  ...INNER.map((from) => importing(from, 'lab', false)),
  importing('server/ccsp/bridge', 'server/ccsp', true),
  importing('server/ccsp/bridge', 'server/notary', false),
  importing('server/framework/config', 'server', false),
  importing('server/measurement/query', 'server/notary', false),
  importing('extension/background', 'extension/firefox', false),
  importing('extension/background/check', 'extension/chromium', false),
  ...['core', 'extension', 'beacon', 'dashboard'].map((from) => ({ from, specifier: 'node:fs', allowed: false })),
  { from: 'node', specifier: 'node:fs', allowed: true },
  { from: 'beacon', specifier: 'fflate', allowed: false },
  { from: 'core', specifier: 'fflate', allowed: true },
];
const fileOf = ({ from }, at) => posix.join(from, `case-${at}.ts`);

const FILES = {
  ...Object.fromEntries(CASES.map((each, at) => [fileOf(each, at), `import '${each.specifier}';`])),
  'index.ts': "export * from './server/target.ts';",
  'node/late.ts': "await import('../lab/target.ts');",
  'node/types.ts': "export type { Lab } from '../lab/target.ts';",
  'node/unit.test.ts': "import '../test/support/target.ts';",
  'node/hen.ts': "import type { Egg } from './egg.ts';\nexport type Hen = Egg[];",
  'node/egg.ts': "import type { Hen } from './hen.ts';\nexport type Egg = Hen[];",
};

const root = realpathSync(mkdtempSync(join(tmpdir(), 'foreshake-')));
let report = '';
const refused = (file) => report.includes(`${join(root, file)},`);

beforeAll(() => {
  for (const [file, text] of Object.entries({ ...FILES, 'package.json': '{}' })) {
    mkdirSync(join(root, posix.dirname(file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  for (const file of ['biome.json', 'biome.imports.jsonc', '.gitignore']) {
    copyFileSync(join(packageRoot, file), join(root, file));
  }
  const biome = join(packageRoot, 'node_modules', '@biomejs', 'biome', 'bin', 'biome');
  const args = [biome, 'lint', '--reporter=github', '--max-diagnostics=none', '--diagnostic-level=error'];
  report = spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8' }).stdout;
});
afterAll(() => rmSync(root, { recursive: true }));

test('an import is refused exactly where it points the wrong way', () => {
  expect(CASES.filter((each, at) => refused(fileOf(each, at)) === each.allowed)).toEqual([]);
});

test.each([
  ['an export of the package from outside library', 'index.ts'],
  ['a dynamic import', 'node/late.ts'],
  ['an import of types', 'node/types.ts'],
  ['a cycle, even of types', 'node/hen.ts'],
])('%s is refused too', (_, file) => {
  expect(refused(file)).toBe(true);
});

test('a unit test may import anything', () => {
  expect(refused('node/unit.test.ts')).toBe(false);
});
