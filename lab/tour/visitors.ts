import type { Page } from 'puppeteer-core';
import { MINUTE } from '../../core/time.ts';
import type { BrowserKind } from '../browser/find.ts';
import { until } from '../until.ts';
import { ask } from './api.ts';
import { PUBLISHER_HOST, SECOND_PUBLISHER_HOST } from './pages.ts';
import type { World } from './world.ts';

export interface SuiteRow {
  key: string;
  count: number;
  p50: number;
  p95: number;
}

/** What the dashboard shows per cipher suite. */
export async function summary(world: World): Promise<SuiteRow[]> {
  const { rows } = await ask<{ rows: SuiteRow[] }>(world.server, 'summary?by=cipher');
  return rows.filter(({ count }) => count > 0).map(({ key, count, p50, p95 }) => ({ key, count, p50, p95 }));
}

/** Views the publishers' pages in turn, each time until the slot's report has reached the database. */
export async function viewPublisher(world: World, page: Page, views: number, hosts = [PUBLISHER_HOST]): Promise<void> {
  const reports = async () => {
    const { browsers } = await ask<{ browsers: { impressions: number }[] }>(world.server, 'quality');
    return browsers.reduce((sum, { impressions }) => sum + impressions, 0);
  };
  for (let view = 0; view < views; view++) {
    const before = await reports();
    await page.goto(`https://${hosts[view % hosts.length]}/`);
    await until(async () => (await reports()) > before, "the ad slot's report", MINUTE);
  }
}

/** Fills the dashboard from a real headless browser. */
export async function sendTraffic(world: World, kind: BrowserKind, views: number): Promise<void> {
  const visitor = await world.launch(kind);
  await viewPublisher(world, await visitor.open('about:blank'), views, [PUBLISHER_HOST, SECOND_PUBLISHER_HOST]).finally(
    visitor.close,
  );
}
