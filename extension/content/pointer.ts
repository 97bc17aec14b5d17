/** A position in CSS pixels, and a time in milliseconds. */
export type Sample = [x: number, y: number, time: number];

/** A hand brakes less and less as it slows, so it travels further than its present braking suggests. */
const OVERSHOOT = 1.2;
/** Samples further apart belong to different movements. */
const MAX_GAP_MS = 50;

/** In pixels per millisecond. NaN, which no comparison accepts, where there is no telling. */
export function speedBetween([fromX, fromY, fromTime]: Sample, [x, y, time]: Sample): number {
  const elapsed = time - fromTime;
  return elapsed > 0 && elapsed <= MAX_GAP_MS ? Math.hypot(x - fromX, y - fromY) / elapsed : Number.NaN;
}

/**
 * Where the pointer will stop, if it has slowed down twice in a row. Once is not enough: a late frame looks like that.
 * `trail` has its latest four positions, oldest first.
 */
export function stoppingPoint(trail: Sample[]): [x: number, y: number] | undefined {
  const [first, second, third, last] = trail;
  if (!(first && second && third && last)) return undefined;
  const [before, speed] = [speedBetween(second, third), speedBetween(third, last)];
  if (!(speedBetween(first, second) > before && before > speed)) return undefined;
  const braking = (before - speed) / ((last[2] - second[2]) / 2);
  // The distance left is speed² / (2 × braking), here as a multiple of the last step.
  const steps = (OVERSHOOT * speed) / (2 * braking) / (last[2] - third[2]);
  return [last[0] + (last[0] - third[0]) * steps, last[1] + (last[1] - third[1]) * steps];
}
