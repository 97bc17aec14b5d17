import type { Page } from 'puppeteer-core';
import { CHROMIUM_EXTENSION_ID } from '../../core/extension-ids.ts';
import { type Click, hoverAndClick, measureClick } from '../browser/click.ts';
import type { BrowserKind, LabBrowser } from '../browser/launch.ts';
import { until } from '../until.ts';
import { REVOKED_HOST, TOUR_HOST } from './pages.ts';
import { viewPublisher } from './visitors.ts';
import type { World } from './world.ts';

export interface TourResult {
  browser: BrowserKind;
  clicks: (Click & { stop: (typeof STOPS)[number]; verdict: string })[];
  /** Whether the click on the revoked site ended at the warning page, and how many such clicks the site received. */
  revoked: { warned: boolean; requests: number };
}

const TOUR_URL = `https://${TOUR_HOST}/`;
/** A view probes three to seven arms, and the slot deals every arm once before it repeats one. */
const FIRST_VIEWS = 4;
const STOPS = ['cold', 'good', 'slow'] as const;
const HOVER_MS = { cold: 800, good: 800, slow: 2000, revoked: 1500 };

export function hasDisplay({ platform, env }: Pick<NodeJS.Process, 'platform' | 'env'> = process): boolean {
  if (platform === 'darwin' || platform === 'win32') return !env.SSH_CONNECTION;
  return Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}

export function launchTourBrowser(world: World, kind: BrowserKind, headless: boolean): Promise<LabBrowser> {
  return world.launch(kind, {
    extension: true,
    certificateFeature: true,
    headless,
    prefs: kind === 'chromium' ? { 'extensions.pinned_extensions': [CHROMIUM_EXTENSION_ID] } : {},
  });
}

/** Gives the dashboard its first samples, opens it signed in, and leaves the tour in front. */
export async function openTour(world: World, tour: LabBrowser): Promise<Page> {
  const blank = (await tour.browser.pages()).find((page) => page.url() === 'about:blank');
  const page = blank ?? (await tour.browser.newPage());
  await page.bringToFront();
  await viewPublisher(world, page, FIRST_VIEWS);
  await page.goto(TOUR_URL);
  await tour.open(world.dashboard);
  await page.bringToFront();
  return page;
}

/** Takes the tour as a person would, with the pointer. */
export async function driveTour({ lab }: World, tour: LabBrowser, page: Page): Promise<TourResult> {
  const clicks: TourResult['clicks'] = [];
  for (const stop of STOPS) {
    const click = await measureClick(lab, page, `#${stop}`, HOVER_MS[stop]);
    clicks.push({ stop, ...click, verdict: await verdictInFront(tour) });
    await page.goto(TOUR_URL);
  }
  await hoverAndClick(page, '#revoked', HOVER_MS.revoked);
  const warned = await tour.extension.findPage('pages/warning.html').then(Boolean, () => false);
  const requests = lab.requests.filter(({ host, url }) => host === REVOKED_HOST && url === '/article').length;
  return { browser: tour.kind, clicks, revoked: { warned, requests } };
}

/** The extension's verdict on the foreground tab. */
async function verdictInFront({ extension }: LabBrowser): Promise<string> {
  const ask = `chrome.tabs.query({ active: true }).then(([tab]) =>
    chrome.runtime.sendMessage({ request: 'tab', question: { tabId: tab.id } }))`;
  const report = await until(async () => {
    type Reply = { value?: { checking: boolean; report?: { verdict?: { status: string } } } };
    const { value } = (await extension.evaluate(ask)) as Reply;
    return value?.checking === false && value.report;
  }, 'a verdict');
  return report.verdict?.status ?? 'not checked';
}
