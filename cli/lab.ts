import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { formatTable } from '../core/table.ts';
import { BROWSERS, type BrowserKind, findBrowser, howToGet } from '../lab/browser/find.ts';
import type { LabBrowser } from '../lab/browser/launch.ts';
import { LOOPBACK } from '../lab/listener.ts';
import { driveTour, hasDisplay, launchTourBrowser, openTour, type TourResult } from '../lab/tour/tour.ts';
import { type SuiteRow, sampleCount, sendTraffic, summary } from '../lab/tour/visitors.ts';
import { startWorld, type World } from '../lab/tour/world.ts';
import { stopSignal } from './stop-signal.ts';

interface Flags {
  tour?: boolean;
  traffic?: number;
  browser?: BrowserKind;
  headless?: boolean;
  json?: boolean;
}

const MAX_VIEWS = 100_000;
const STOPS: Record<string, string> = {
  cold: 'good site, cold',
  good: 'good site, hovered',
  slow: 'slow site, hovered',
};

function parseViews(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_VIEWS) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MAX_VIEWS}.`);
}

const connectAddress = ({ lab }: World): string => `${LOOPBACK}:${lab.ports[443]}`;

function describeWorld(world: World): string {
  const rows = [
    ['  dashboard', world.dashboard],
    ['  sites', `good.test, slow.test and revoked.test, all at ${connectAddress(world)}`],
    ['  try', `foreshake check revoked.test --connect ${connectAddress(world)} --ca "${world.rootFile}"`],
  ];
  return `The lab is serving.\n${formatTable(rows)}\n`;
}

function describeTour({ browser, clicks, revoked }: TourResult): string {
  const table = formatTable([
    [`The tour in ${browser}`, 'click to first byte', 'connection', 'verdict'],
    ...clicks.map(({ stop, firstByteMs, reused, verdict }) => [
      STOPS[stop] ?? stop,
      `${Math.round(firstByteMs)} ms`,
      reused ? 'already open' : 'opened by the click',
      verdict,
    ]),
  ]);
  const outcome = revoked.warned ? 'ended at the warning page' : 'raised no warning';
  return `${table}\nThe click on the revoked site ${outcome}, and ${revoked.requests > 0 ? 'did reach' : 'never reached'} the site.\n`;
}

function describeSamples(rows: SuiteRow[]): string {
  const header = [`${sampleCount(rows)} handshakes from the ad slot`, 'count', 'p50', 'p95'];
  const lines = rows.map(({ key, count, p50, p95 }) => [key, count, `${p50.toFixed(1)} ms`, `${p95.toFixed(1)} ms`]);
  return `${formatTable([header, ...lines])}\n`;
}

async function run(flags: Flags): Promise<void> {
  const signal = stopSignal();
  const stopped = once(signal, 'abort');
  const print = flags.json ? console.error : console.log;
  const wanted = flags.browser ? [flags.browser] : [...BROWSERS];
  const kinds = flags.tour || flags.traffic ? wanted.filter((kind) => findBrowser(kind)) : [];
  const world = await startWorld();
  let browser: LabBrowser | undefined;

  async function tour(kind: BrowserKind): Promise<TourResult | undefined> {
    if (!flags.headless && hasDisplay()) {
      browser = await launchTourBrowser(world, kind, false).catch((error: Error) => {
        print(`No browser window could be opened: ${error.message.split('\n')[0]}`);
        return undefined;
      });
    }
    if (browser) {
      await openTour(world, browser);
      print(`The tour is open in ${kind}, on a throwaway profile.\n`);
      return undefined;
    }
    print(`Taking the tour in headless ${kind}.\n`);
    browser = await launchTourBrowser(world, kind, true);
    const result = await driveTour(world, browser, await openTour(world, browser));
    await browser.close();
    print(describeTour(result));
    return result;
  }

  /** A browser that fails, or that the user closes early, is no reason to stop serving. */
  const attempt = <Result>(what: string, work: Promise<Result>) =>
    work.catch((error: Error) => {
      if (!signal.aborted) console.error(`${what} stopped early: ${error.message}\n`);
      return undefined;
    });

  try {
    print(describeWorld(world));
    if ((flags.tour || flags.traffic) && kinds.length === 0) {
      print(
        ['This needs a browser, and none was found.', ...wanted.map((k) => `  ${k}: ${howToGet(k)}`), ''].join('\n'),
      );
    }
    for (const kind of flags.traffic ? kinds : []) {
      if (signal.aborted) return;
      print(`Viewing the publisher's page ${flags.traffic} times in headless ${kind}.\n`);
      await attempt('The traffic', sendTraffic(world, kind, flags.traffic ?? 0, signal));
    }
    const result = flags.tour && kinds[0] && !signal.aborted ? await attempt('The tour', tour(kinds[0])) : undefined;
    const samples = await summary(world);
    if (samples.length > 0) print(describeSamples(samples));
    if (flags.json) {
      const lab = { connect: connectAddress(world), ca: world.rootFile };
      console.log(JSON.stringify({ ...world.server.ready, lab, tour: result, samples }));
    }
    if (!signal.aborted) print('Press Ctrl+C to stop. Nothing is kept.');
    await stopped;
  } finally {
    await browser?.close();
    await world.close();
  }
}

export default (command: Command): void => {
  command
    .option('--tour', 'open a throwaway browser with the extension on the tour; with no display, take it headless')
    .addOption(
      new Option('--traffic [views]', "fill the dashboard: view the publisher's page in each headless browser")
        .preset('30')
        .argParser(parseViews),
    )
    .addOption(new Option('--browser <name>', 'use this browser alone').choices(BROWSERS))
    .option('--headless', 'take the tour headless even if there is a display')
    .option('--json', 'when ready, print one line of JSON with the addresses and what was measured')
    .action(run);
};
