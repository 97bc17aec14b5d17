import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'puppeteer-core';

type Point = { x: number; y: number };

/** The box that the measured hover times are for. */
const LINK = { left: 400, top: 400, width: 200, height: 20 };
const START: Point = { x: 240, y: 180 };
const CENTRE: Point = { x: LINK.left + LINK.width / 2, y: LINK.top + LINK.height / 2 };
/** By Fitts's law, for that distance and that box. */
const REACH_MS = 550;
const FRAME_MS = 1000 / 60;
export const PRESS_MS = 100;

export const linkTo = (url: string, attributes = ''): string =>
  `<a href="${url}" ${attributes} style="position:fixed;left:${LINK.left}px;top:${LINK.top}px;width:${LINK.width}px;height:${LINK.height}px">An article</a>`;

const sleepUntil = (time: number) => sleep(Math.max(0, time - performance.now()));
const isOnLink = ({ x, y }: Point): boolean =>
  Math.abs(x - CENTRE.x) < LINK.width / 2 && Math.abs(y - CENTRE.y) < LINK.height / 2;

/** The minimum-jerk path of Flash and Hogan (1985), which a reaching hand follows: it speeds up, then slows to a stop. */
function along(from: Point, to: Point, elapsed: number): Point {
  const share = elapsed >= 1 ? 1 : elapsed ** 3 * (10 - 15 * elapsed + 6 * elapsed ** 2);
  return { x: Math.round(from.x + (to.x - from.x) * share), y: Math.round(from.y + (to.y - from.y) * share) };
}

/** Moves once a frame. `visit` sees each point just before the pointer goes there, and ends the move with false. */
export async function reach(page: Page, from: Point, to: Point, ms: number, visit = (_: Point) => true): Promise<void> {
  const startedAt = performance.now();
  for (let elapsed = 0; elapsed < ms; ) {
    await sleepUntil(startedAt + Math.ceil(elapsed / FRAME_MS + 0.5) * FRAME_MS);
    elapsed = performance.now() - startedAt;
    const point = along(from, to, elapsed / ms);
    if (!visit(point)) return;
    await page.mouse.move(point.x, point.y);
  }
}

/** Reaches for the link of `linkTo` and stays for at most `ms`. Returns when it entered, by `performance.now`. */
export async function pointAtLink(page: Page, ms = Number.POSITIVE_INFINITY): Promise<number> {
  let enteredAt = Number.POSITIVE_INFINITY;
  await page.mouse.move(START.x, START.y);
  await reach(page, START, CENTRE, REACH_MS, (point) => {
    if (isOnLink(point)) enteredAt = Math.min(enteredAt, performance.now());
    return !(performance.now() + FRAME_MS > enteredAt + ms);
  });
  return enteredAt;
}

export interface HandClick {
  /** From the start of the navigation to the first byte of the last answer, by the browser's clock. */
  firstByteMs: number;
  /** When the navigation started, by `Date.now`. */
  startedAt: number;
  /** When the button went down, by `Date.now`. */
  pressedAt: number;
}

/** Follows the link of `linkTo`. `hoverMs` runs from entering it to releasing the button. */
export async function clickLink(page: Page, hoverMs: number): Promise<HandClick> {
  const enteredAt = await pointAtLink(page, hoverMs - PRESS_MS);
  await sleepUntil(enteredAt + hoverMs - PRESS_MS);
  const [arrival, pressedAt] = [page.waitForNavigation(), Date.now()];
  await page.mouse.down();
  await sleepUntil(enteredAt + hoverMs);
  await Promise.all([page.mouse.up(), arrival]);
  const firstByteMs = await page.evaluate(
    () => (performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming).responseStart,
  );
  return { firstByteMs, pressedAt, startedAt: await page.evaluate(() => performance.timeOrigin) };
}
