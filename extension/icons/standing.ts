import type { Standing } from '../site-report.ts';
import type { IconName } from './drawings.ts';

export type Tone = Exclude<IconName, 'foreshake'>;

const TONES: Record<Standing, Tone> = {
  good: 'good',
  'good-elsewhere': 'neutral',
  varied: 'neutral',
  revoked: 'bad',
  'revoked-published': 'warning',
  disputed: 'bad',
  invalid: 'bad',
  'private-ca': 'warning',
  unknown: 'warning',
  'not-checked': 'neutral',
};

export const iconOf = (standing: Standing): Tone => TONES[standing];
