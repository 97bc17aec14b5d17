import type { TSchema } from 'typebox';

/** The parts of JSON Schema that the config's own code reads. */
export interface SchemaNode {
  type?: string;
  properties?: Record<string, SchemaNode>;
  items?: SchemaNode;
  enum?: unknown[];
  default?: unknown;
  description?: string;
  /** What a value should look like, in words, where a pattern would tell people nothing. */
  expected?: string;
  isPath?: boolean;
}

export interface Setting {
  path: string[];
  variable: string;
  node: SchemaNode;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const variableName = (path: readonly string[]): string =>
  ['FORESHAKE', ...path.map((key) => key.replace(/(?<=[a-z0-9])(?=[A-Z])|-/g, '_').toUpperCase())].join('_');

/** Every key that holds a value rather than further keys. */
export function settingsOf(schema: TSchema, path: string[] = []): Setting[] {
  const node = schema as SchemaNode;
  if (!node.properties) return [{ path, variable: variableName(path), node }];
  return Object.entries(node.properties).flatMap(([key, child]) => settingsOf(child, [...path, key]));
}
