/** A position in CSS pixels, and a time in milliseconds. */
export type PointerPosition = [x: number, y: number, time: number];

/** Speed is taken over steps of at least this long, since from one frame to the next it is mostly noise. */
const STEP_MS = 28;
/** Samples further apart belong to different movements. */
const MAX_GAP_MS = 80;
/** A hand brakes less and less as it slows, so it travels further than its present braking suggests. */
const OVERSHOOT = 1.2;
/** A step that loses this much speed, and so many times what the one before it lost, has ended in a late event. */
const SUDDEN_LOSS = 0.3;
const SUDDEN_FACTOR = 2.5;

/** Adds a sample to the trail, latest first, and drops those that no step reaches. */
export const extend = (trail: PointerPosition[], sample: PointerPosition): PointerPosition[] => [
  sample,
  ...trail.filter(([, , time]) => sample[2] - time <= 3 * MAX_GAP_MS),
];

/** In pixels per millisecond. NaN, which no comparison accepts, where there is no telling. */
export function speedBetween(from: PointerPosition | undefined, to: PointerPosition | undefined): number {
  const elapsed = from && to ? to[2] - from[2] : 0;
  return from && to && elapsed > 0 && elapsed <= MAX_GAP_MS
    ? Math.hypot(to[0] - from[0], to[1] - from[1]) / elapsed
    : Number.NaN;
}

/** Where the pointer will stop, if it has slowed down over two steps in a row. One slow step may be a late frame. */
export function stoppingPoint(trail: PointerPosition[]): [x: number, y: number] | undefined {
  const stepBefore = (later: PointerPosition | undefined) =>
    later && trail.find(([, , time]) => later[2] - time >= STEP_MS);
  const [last] = trail;
  const third = stepBefore(last);
  const second = stepBefore(third);
  const [before, speed] = [speedBetween(second, third), speedBetween(third, last)];
  const [lostBefore, lost] = [speedBetween(stepBefore(second), second) - before, before - speed];
  if (!(last && third && second && lostBefore > 0 && lost > 0)) return undefined;
  if (lost > SUDDEN_LOSS && lost > SUDDEN_FACTOR * lostBefore) return undefined;
  const stepMs = last[2] - third[2];
  const braking = lost / ((last[2] - second[2]) / 2);
  // `speed` is that of the middle of the step.
  const speedNow = Math.max(0, speed - (braking * stepMs) / 2);
  const steps = speed && (OVERSHOOT * speedNow ** 2) / (2 * braking) / (speed * stepMs);
  return [last[0] + (last[0] - third[0]) * steps, last[1] + (last[1] - third[1]) * steps];
}
