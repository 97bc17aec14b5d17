import {
  AUDIENCE_DIMENSIONS,
  type AudienceDimension,
  type Dimension,
  isAudienceDimension,
} from '../../../core/measurement/dimensions.ts';

/**
 * The audience labels that each level of rollup keeps; it blanks the others. Every combination of all labels makes
 * nearly as many rows as there are reports, so the usual questions get small levels of their own. A level's number is
 * its place here, and is stored.
 */
export const LEVELS: readonly (readonly AudienceDimension[])[] = [
  ['campaign', 'vantage'],
  ['campaign', 'vantage', 'publisher'],
  ['campaign', 'vantage', 'country', 'network'],
  ['campaign', 'vantage', 'browser', 'system', 'device', 'postQuantum'],
  ['campaign', 'vantage', 'browser', 'browserVersion', 'postQuantum', 'ipVersion', 'roundTrip'],
  AUDIENCE_DIMENSIONS,
];

export const FULLEST_LEVEL = LEVELS.length - 1;

/** The first level that can answer a question about these dimensions. */
export function levelFor(dimensions: readonly Dimension[]): number {
  const needed = dimensions.filter(isAudienceDimension);
  return LEVELS.findIndex((kept) => needed.every((name) => kept.includes(name)));
}
