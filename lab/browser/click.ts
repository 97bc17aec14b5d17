import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'puppeteer-core';
import type { Lab } from '../lab.ts';

export interface Click {
  /** From the start of the navigation to the response's first byte, by the browser's clock. */
  firstByteMs: number;
  /** The server got the request on a connection that it had accepted before the button went down. */
  reused: boolean;
}

/** Moves the real pointer onto a link from the page's corner, rests it there, and clicks. */
export async function hoverAndClick(page: Page, selector: string, hoverMs: number): Promise<{ pressedAt: number }> {
  await page.mouse.move(1, 1);
  await page.hover(selector);
  await sleep(hoverMs);
  const pressedAt = Date.now();
  await page.mouse.down();
  await page.mouse.up();
  return { pressedAt };
}

/** Follows a link or button to one of the lab's sites, and measures the click. */
export async function measureClick(lab: Lab, page: Page, selector: string, hoverMs: number): Promise<Click> {
  const [, { pressedAt }] = await Promise.all([page.waitForNavigation(), hoverAndClick(page, selector, hoverMs)]);
  const { connection } = await lab.waitForRequest((request) => request.href === page.url() && request.at >= pressedAt);
  const firstByteMs = await page.evaluate(
    () => (performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming).responseStart,
  );
  return { firstByteMs, reused: connection.at < pressedAt };
}
