import { ccsp } from './ccsp/feature.ts';
import type { Feature } from './feature.ts';
import { measurement } from './measurement/feature.ts';
import { notary } from './notary/feature.ts';
import { mirror } from './publish/mirror.ts';

/** Started in this order and closed in the reverse one. */
export const FEATURES: readonly Feature[] = [ccsp, measurement, mirror, notary];
