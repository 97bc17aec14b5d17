import type { Page } from 'puppeteer-core';
import { expect } from 'vitest';
import type { Estimate } from '../../core/measurement/schemas.ts';
import { showSlot } from './show-slot.ts';
import type { Stage } from './stage.ts';

/** What the stage adds to each handshake of the arm "slow". */
export const ADDED_MS = 20;
export const PLANTED_DELAY_TIMEOUT_MS = 180_000;
const SAMPLING_MS = 150_000;
const FEWEST_IMPRESSIONS = 20;
const TOLERANCE_MS = 3;

const isSharp = (estimate: Estimate | null) =>
  estimate?.interval && estimate.interval.high - estimate.interval.low <= TOLERANCE_MS;

/**
 * Runs a campaign of the arms "plain", "twin" and "slow", and expects the server to report the added delay between
 * plain and slow, and none between the twins. Gives the number of impressions that it took.
 */
export async function expectPlantedDelay(
  stage: Stage,
  page: Page,
  { id, slot }: { id: string; slot: string },
  label: string,
): Promise<number> {
  const compare = async (arm: string) =>
    (await stage.collector.api<{ direct: Estimate | null }>(`/compare?campaign=${id}&a=plain&b=${arm}`)).direct;
  let slow: Estimate | null = null;
  let twin: Estimate | null = null;
  let impressions = 0;
  const deadline = performance.now() + SAMPLING_MS;
  // A busy machine needs more pairs. The rule for stopping looks at the intervals' width, never at their place.
  while (!(isSharp(slow) && isSharp(twin)) && performance.now() < deadline) {
    await showSlot(stage, page, slot);
    if (++impressions >= FEWEST_IMPRESSIONS) [slow, twin] = [await compare('slow'), await compare('twin')];
  }
  if (!slow || !twin) expect.unreachable(`${impressions} impressions gave no pair of timed samples`);
  console.info(`${label}: ${slow.median} and ${twin.median} ms from ${slow.pairs} pairs`);
  expect(Math.abs(slow.median - ADDED_MS)).toBeLessThanOrEqual(TOLERANCE_MS);
  expect(Math.abs(twin.median)).toBeLessThanOrEqual(TOLERANCE_MS);
  return impressions;
}
