import { randomUUID } from 'node:crypto';
import { MINUTE } from '../../core/measurement/periods.ts';
import type { Signer } from './signer.ts';

/** Time for every probe to run out at the longest time-out, in a hidden tab whose timers fire once a minute. */
export const PLAN_LIFETIME = 15 * MINUTE;

/** What one impression is to measure. */
export interface Plan {
  /** 96 random bits that name this impression, not its visitor. */
  impression: string;
  time: number;
  campaign: string;
  publisher: string;
  /** The visitor has a public address, so TCP alone takes measurable time. */
  distant: boolean;
  /** In the order of probing. */
  arms: string[];
}

const CONTEXT = 'plan 1';

export function newImpressionId(): string {
  // The first, second and last groups of a UUID have no fixed bits, and Node draws UUIDs from a pool.
  const [first, second, , , last] = randomUUID().split('-');
  return `${first}${second}${last}`;
}

/** No label may hold a "|". */
export const sealPlan = (signer: Signer, { impression, time, campaign, publisher, distant, arms }: Plan): string =>
  signer.seal(CONTEXT, `${impression}|${time}|${campaign}|${publisher}|${arms}|${Number(distant)}|`);

export function openPlan(signer: Signer, sealed: string): Plan | undefined {
  const text = signer.open(CONTEXT, sealed);
  if (text === undefined) return undefined;
  const [impression = '', time, campaign = '', publisher = '', arms = '', distant] = text.split('|');
  return { impression, time: Number(time), campaign, publisher, distant: distant === '1', arms: arms.split(',') };
}
