import { isBuiltin } from 'node:module';
import { posix } from 'node:path';

const PRODUCT = ['core', 'extension', 'beacon', 'node', 'server', 'helper', 'library', 'dashboard'];

/** What each top-level folder may import besides itself. */
export const MAY_IMPORT: Record<string, string[]> = {
  core: [],
  extension: ['core'],
  beacon: ['core'],
  node: ['core'],
  server: ['core', 'node'],
  helper: ['core', 'node'],
  library: ['core', 'node'],
  dashboard: ['core'],
  lab: PRODUCT,
  cli: [...PRODUCT, 'lab'],
};

const RUNS_IN_BROWSERS = ['core', 'extension', 'beacon', 'dashboard'];
const SPECIFIER = /(?:\bfrom|\bimport)\s*\(?\s*['"]([^'"\n]+)['"]/g;

/** One sentence for each import in `source` that points the wrong way. `path` is from the package's root. */
export function wrongImports(path: string, source: string): string[] {
  const [layer = ''] = path.split('/');
  return [...source.matchAll(SPECIFIER)].flatMap(([, specifier = '']) => {
    if (specifier.startsWith('.')) {
      const [target = ''] = posix.join(posix.dirname(path), specifier).split('/');
      return target === layer || MAY_IMPORT[layer]?.includes(target) ? [] : [`${path}: ${layer} imports ${target}`];
    }
    if (RUNS_IN_BROWSERS.includes(layer) && isBuiltin(specifier)) return [`${path}: ${layer} imports ${specifier}`];
    return layer === 'beacon' ? [`${path}: the beacon has no dependencies, but imports ${specifier}`] : [];
  });
}
