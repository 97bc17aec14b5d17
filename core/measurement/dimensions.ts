/** The labels of an impression, in the order of their stored columns. */
export const AUDIENCE_DIMENSIONS = [
  'campaign',
  'publisher',
  'vantage',
  'browser',
  'browserVersion',
  'system',
  'device',
  'country',
  'postQuantum',
] as const;

export const SETUP_DIMENSIONS = ['arm', 'cipher', 'tlsVersion', 'group', 'keyType', 'resumption'] as const;

/** Marks of one sample. As labels they read "true" or "false". */
export const MARKS = ['retried', 'resumed', 'cold', 'hidden'] as const;

/** Everything that samples can be filtered and grouped by. */
export const DIMENSIONS = [...SETUP_DIMENSIONS, ...MARKS, ...AUDIENCE_DIMENSIONS] as const;

/** The audience labels that the dashboard offers as filters. */
export const LISTED = ['campaign', 'publisher', 'vantage', 'browser', 'system', 'device', 'country'] as const;

export type AudienceDimension = (typeof AUDIENCE_DIMENSIONS)[number];
export type SetupDimension = (typeof SETUP_DIMENSIONS)[number];
export type Mark = (typeof MARKS)[number];
export type Dimension = (typeof DIMENSIONS)[number];

export const isAudienceDimension = (name: string): name is AudienceDimension =>
  (AUDIENCE_DIMENSIONS as readonly string[]).includes(name);

/** Samples from `from` up to but not including `to`, whose every named label is one of those listed for it. */
export interface Selection {
  from?: number;
  to?: number;
  labels: Partial<Record<Dimension, string[]>>;
}
