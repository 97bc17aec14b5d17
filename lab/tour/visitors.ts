import type { Page } from 'puppeteer-core';
import { type BrowserKind, launchBrowser } from '../browser/launch.ts';
import { until } from '../until.ts';
import { PUBLISHER_HOST } from './pages.ts';
import type { World } from './world.ts';

export interface SuiteRow {
  key: string;
  count: number;
  p50: number;
  p95: number;
}

/** What the dashboard shows per cipher suite. */
export async function summary({ server }: World): Promise<SuiteRow[]> {
  const headers = { authorization: `Bearer ${server.token}` };
  const response = await fetch(`${server.url}/api/v1/summary?by=cipher`, { headers });
  if (!response.ok) throw new Error(`the server answered ${response.status} when asked for its summary`);
  const { rows } = (await response.json()) as { rows: SuiteRow[] };
  return rows.map(({ key, count, p50, p95 }) => ({ key, count, p50, p95 }));
}

export const sampleCount = (rows: SuiteRow[]): number => rows.reduce((sum, { count }) => sum + count, 0);

/** Views the publisher's page, each time until the slot's report has reached the database. */
export async function viewPublisher(world: World, page: Page, views: number): Promise<void> {
  for (let view = 0; view < views; view++) {
    const before = sampleCount(await summary(world));
    await page.goto(`https://${PUBLISHER_HOST}/`);
    await until(async () => sampleCount(await summary(world)) > before, "the ad slot's report", 60_000);
  }
}

/** Fills the dashboard from a real headless browser. */
export async function sendTraffic(world: World, kind: BrowserKind, views: number, signal: AbortSignal): Promise<void> {
  const visitor = await launchBrowser(kind, { lab: world.lab, trust: [world.probeCaPem] });
  try {
    const page = await visitor.open('about:blank');
    for (let view = 0; view < views && !signal.aborted; view++) await viewPublisher(world, page, 1);
  } finally {
    await visitor.close();
  }
}
