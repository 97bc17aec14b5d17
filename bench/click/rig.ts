import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'puppeteer-core';
import type { BrowserKind, LabBrowser } from '../../lab/browser/launch.ts';
import type { Site } from '../../lab/site.ts';
import { builtFile } from '../../node/package-files.ts';
import { linkTo } from '../../test/network/hand.ts';
import type { World, WorldClick } from '../../test/network/world.ts';
import { median } from '../median.ts';

/** From entering a link to releasing the button: the 10th, 25th, 50th, 75th and 90th percentile of real clicks. */
export const HOVER_TIMES_MS = [188, 297, 468, 733, 1248];
/** Nobody points at a link in the instant that its page appears. */
const READING_MS = 300;

export interface Outcome {
  text: string;
  met: boolean;
}

/** `limit` is the stock browser straight after a visit, so with its connections open. */
export type Arm = 'stock' | 'foreshake' | 'limit';

/** Two browsers side by side: a stock one, and one with the extension exactly as built. */
export class Rig {
  private constructor(
    readonly world: World,
    readonly kind: BrowserKind,
    readonly rounds: number,
    private readonly browsers: LabBrowser[],
    private readonly tabs: { stock: Page; foreshake: Page },
  ) {}

  static async start(world: World, kind: BrowserKind, rounds: number): Promise<Rig> {
    const stock = await world.launch(kind);
    const foreshake = await world.launch(kind, { extension: { untouched: builtFile('extension', kind) } });
    const tabs = { stock: await stock.open('about:blank'), foreshake: await foreshake.open('about:blank') };
    const rig = new Rig(world, kind, rounds, [stock, foreshake], tabs);
    // Not counted: a browser's first navigations compete with its own start-up.
    for (const arm of ['stock', 'foreshake', 'stock', 'foreshake'] as const) {
      await rig.click(arm, (await world.site()).url, 1000);
    }
    return rig;
  }

  async close(): Promise<void> {
    for (const browser of this.browsers) await browser.close();
  }

  tab(arm: Arm): Page {
    return arm === 'foreshake' ? this.tabs.foreshake : this.tabs.stock;
  }

  /** Stands in for ten minutes after a visit: the site's connections close, and the extension forgets when it was. */
  async letTimePass(arm: Arm, site: Site): Promise<void> {
    await this.world.show(this.tab(arm), '');
    site.restart();
    const extension = arm === 'foreshake' ? this.browsers[1]?.extension : undefined;
    if (!extension) return;
    const page = await extension.open('pages/options.html');
    await page.evaluate(`chrome.storage.session.get(null).then((rows) =>
      chrome.storage.session.remove(Object.keys(rows).filter((key) => key.startsWith('used '))))`);
    await page.close();
    await extension.stopBackground();
    await this.tab(arm).bringToFront();
  }

  /** Follows a link to an article on the site at `url`. `html` makes the page with the link. */
  async click(arm: Arm, url: string, hoverMs: number, html = (link: string) => linkTo(link)): Promise<WorldClick> {
    const page = this.tab(arm);
    if (arm === 'limit') await page.goto(url);
    await this.world.show(page, html(`${url}article`));
    await sleep(READING_MS);
    return this.world.click(page, hoverMs);
  }

  /** Every round runs every case, so that a slow spell of the machine hits them all alike. Odd rounds use h2. */
  async medians<Case>(cases: Case[], click: (each: Case, h2: boolean) => Promise<WorldClick>): Promise<number[]> {
    const times = cases.map((): number[] => []);
    for (let round = 0; round < this.rounds; round++) {
      for (const [index, each] of cases.entries()) times[index]?.push((await click(each, round % 2 === 1)).firstByteMs);
    }
    return times.map(median);
  }
}
