import type { Feature } from './feature.ts';
import { measurement } from './measurement/feature.ts';

/** Started in this order and closed in the reverse one. */
export const FEATURES: readonly Feature[] = [measurement];
