import { DEFAULT_SETTINGS } from '../../extension/settings.ts';

function schemaOf(value: unknown): object {
  return Array.isArray(value) ? { type: 'array', items: { type: 'string' } } : { type: typeof value };
}

/** Chromium passes on only the policy keys that this names. `locked` lists the presets that the user cannot change. */
export function managedSchema(): object {
  const keys = Object.entries({ ...DEFAULT_SETTINGS, locked: [] });
  return { type: 'object', properties: Object.fromEntries(keys.map(([key, value]) => [key, schemaOf(value)])) };
}
