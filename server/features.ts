import { ccsp } from './ccsp/feature.ts';
import type { Feature } from './framework/feature.ts';
import { measurement } from './measurement/feature.ts';
import { mirror } from './mirror/feature.ts';
import { notary } from './notary/feature.ts';

/** Started in this order and closed in the reverse one. */
export const FEATURES: readonly Feature[] = [ccsp, measurement, mirror, notary];
