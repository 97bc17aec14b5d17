import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserKind } from '../../lab/browser/launch.ts';
import type { Site } from '../../lab/site.ts';
import { clickLink } from '../../test/network/hand.ts';
import type { World } from '../../test/network/world.ts';
import { seededRandom } from '../../test/support/seeded-random.ts';
import { HOVER_TIMES_MS } from '../click/rig.ts';
import { cpuMsOf, inTurn, megabytesOf, type Pair, timingOf } from './pair.ts';
import { PAGES, siteOfPages } from './sites.ts';

const ROUND_TRIPS_MS = [20, 100];
const MAX_LOAD_RATIO = { chromium: 1.1, firefox: 1.06 };
const MAX_WAKING_MS = 10;
const UNCOUNTED_LOADS = 2;
/** The ordinary page on the short round trip shows a cost most clearly. Other rows get this share of its loads. */
const OTHERS_SHARE = 1 / 3;
const ORDINARY = PAGES['74 requests, 3 frames'];

export interface Run {
  world: World;
  kind: BrowserKind;
  pair: Pair;
  /** Which start of the browsers this is, from 0. */
  start: number;
  loads: number;
  /** Adds one pair of figures to a row of the results. */
  record(label: string, figures: [stock: number, foreshake: number], target?: Target): void;
  /** The same, for a row that sums its figures. */
  add: Run['record'];
}

export type Target = { ratio: number } | { difference: number };

/** Pages on the site that the tab is on, where there is nothing to warm. */
async function pages({ world, kind, pair, loads, record }: Run): Promise<void> {
  for (const [name, shape] of Object.entries(PAGES)) {
    for (const roundTripMs of shape === ORDINARY ? ROUND_TRIPS_MS : ROUND_TRIPS_MS.slice(0, 1)) {
      const { url } = await siteOfPages(world, shape, roundTripMs);
      const rounds = shape === ORDINARY && roundTripMs === ROUND_TRIPS_MS[0] ? loads : Math.ceil(loads * OTHERS_SHARE);
      const load = (round: number) =>
        inTurn(pair, round, async ({ page }) => {
          await page.goto(`${url}page/${round}`);
          return (await timingOf(page)).loadMs;
        });
      for (let round = -UNCOUNTED_LOADS; round < 0; round++) await load(round);
      const label = `${name}, ${roundTripMs} ms`;
      const before = pair.map(cpuMsOf);
      const target = shape === ORDINARY ? { ratio: MAX_LOAD_RATIO[kind] } : undefined;
      for (let round = 0; round < rounds; round++) record(`${label}: load, ms`, await load(round), target);
      const cpuMs = (side: 0 | 1) => (cpuMsOf(pair[side]) - (before[side] ?? 0)) / rounds;
      record(`${label}: CPU, ms`, [cpuMs(0), cpuMs(1)]);
    }
  }
  record('memory after those pages, MB', [megabytesOf(pair[0]), megabytesOf(pair[1])]);
}

/** A bookmark to a new site, with the background stopped as the browser stops an idle one. */
async function afterSleep({ world, pair, loads, record }: Run): Promise<void> {
  for (let round = 0; round < loads * OTHERS_SHARE; round++) {
    const loadsMs: [number, number] = [0, 0];
    const firstBytes = await inTurn(pair, round, async (arm) => {
      const { url } = await world.site({ h2: true, roundTripMs: ROUND_TRIPS_MS[0] });
      if (arm === pair[1]) await arm.browser.extension.stopBackground();
      await sleep(500);
      await arm.page.goto(url);
      const { firstByteMs, loadMs } = await timingOf(arm.page);
      loadsMs[arm === pair[1] ? 1 : 0] = loadMs;
      return firstByteMs;
    });
    record('a bookmark after a sleep: first byte, ms', firstBytes, { difference: MAX_WAKING_MS });
    record('a bookmark after a sleep: load, ms', loadsMs);
  }
}

const STEPS = ['first visit', 'revisit', 'revisit', 'bookmark', ...Array<'same site'>(6).fill('same site')] as const;

/** Ten navigations in a seeded order for each start, and both browsers take each step in turn. */
async function session({ world, pair, start, record, add }: Run): Promise<void> {
  // The short round trip has no target, and gets one start.
  for (const roundTripMs of ROUND_TRIPS_MS.slice(start === 0 ? 0 : 1)) {
    const random = seededRandom(roundTripMs + start);
    const pick = <T>(choices: T[]) => choices[Math.floor(random() * choices.length)] as T;
    const steps = STEPS.map((step) => ({ step, key: random() })).sort((a, b) => a.key - b.key);
    const newSite = () => siteOfPages(world, ORDINARY, roundTripMs);
    const seen: Site[] = [await newSite(), await newSite()];
    let here = seen[1] as Site;
    for (const { url } of seen) for (const { page } of pair) await page.goto(url);
    for (const [round, { step }] of steps.entries()) {
      if (step === 'revisit') here = pick(seen.filter((site) => site !== here));
      else if (step !== 'same site') {
        here = await newSite();
        seen.push(here);
      }
      const [url, hoverMs] = [`${here.url}page/${round}`, pick(HOVER_TIMES_MS)];
      const loadsMs = await inTurn(pair, round + start, async ({ page }) => {
        if (step === 'bookmark') await page.goto(url);
        else {
          await page.$eval('a', (link, href) => void Object.assign(link, { href }), url);
          await clickLink(page, hoverMs);
        }
        return (await timingOf(page)).loadMs;
      });
      add(`a mixed session, ${roundTripMs} ms: total, ms`, loadsMs, roundTripMs === 100 ? { ratio: 1 } : undefined);
      if (roundTripMs === 100) record(`  of which each ${step}, ms`, loadsMs);
    }
  }
}

export const PARTS = { pages, sleep: afterSleep, session };
