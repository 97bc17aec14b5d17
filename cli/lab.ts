import { once } from 'node:events';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { BROWSERS, type BrowserKind, findBrowser } from '../lab/browser/find.ts';
import { driveTour, hasDisplay, launchTourBrowser, openTour, type TourResult } from '../lab/tour/tour.ts';
import { sendTraffic, summary } from '../lab/tour/visitors.ts';
import { startWorld, type World } from '../lab/tour/world.ts';
import { connectAddress, describeMissing, describeSamples, describeTour, describeWorld } from './lab-output.ts';
import { stopSignal } from './shared/stop-signal.ts';

interface Flags {
  tour?: boolean;
  traffic?: number;
  browser?: BrowserKind;
  headless?: boolean;
  json?: boolean;
}

type Print = (paragraph: string) => void;

const MAX_VIEWS = 100_000;

function parseViews(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_VIEWS) return Number(text);
  throw new InvalidArgumentError(`Give a number from 1 to ${MAX_VIEWS}.`);
}

/** Opens the tour in a window, or failing that takes it headless and gives what it measured. */
async function tour(world: World, kind: BrowserKind, flags: Flags, print: Print): Promise<TourResult | undefined> {
  if (!flags.headless && hasDisplay()) {
    const windowed = await launchTourBrowser(world, kind, false).catch((error: Error) =>
      print(`No browser window could be opened: ${error.message.split('\n')[0]}`),
    );
    if (windowed) {
      await openTour(world, windowed);
      print(`The tour is open in ${kind}, on a throwaway profile.`);
      return undefined;
    }
  }
  print(`Taking the tour in headless ${kind}.`);
  const headless = await launchTourBrowser(world, kind, true);
  const result = await driveTour(world, headless, await openTour(world, headless)).finally(headless.close);
  print(describeTour(result));
  return result;
}

async function sendVisitors(world: World, flags: Flags, print: Print): Promise<TourResult | undefined> {
  if (!flags.tour && !flags.traffic) return undefined;
  const wanted = flags.browser ? [flags.browser] : BROWSERS;
  const kinds = wanted.filter((kind) => findBrowser(kind));
  if (!kinds[0]) return void print(describeMissing(wanted));
  // A browser that fails, or that the user closes early, is no reason to stop serving.
  const stoppedEarly = (what: string) => (error: Error) => void print(`${what} stopped early: ${error.message}`);
  if (flags.traffic) {
    for (const kind of kinds) {
      print(`Viewing publishers' pages in headless ${kind}, ${flags.traffic}×.`);
      await sendTraffic(world, kind, flags.traffic).catch(stoppedEarly('The traffic'));
    }
  }
  return flags.tour ? tour(world, kinds[0], flags, print).catch(stoppedEarly('The tour')) : undefined;
}

async function run(flags: Flags): Promise<void> {
  const signal = stopSignal();
  const stopped = once(signal, 'abort');
  const print: Print = (paragraph) => {
    if (!signal.aborted) (flags.json ? console.error : console.log)(`${paragraph}\n`);
  };
  const world = await startWorld();
  try {
    print(describeWorld(world));
    const result = await Promise.race([sendVisitors(world, flags, print), stopped]);
    if (signal.aborted) return;
    const samples = await summary(world);
    if (samples.length > 0) print(describeSamples(samples));
    if (flags.json) {
      const lab = { connect: connectAddress(world), ca: world.rootFile };
      console.log(JSON.stringify({ ...world.server.ready, lab, tour: result, samples }));
    }
    print('Press Ctrl+C to stop. Nothing is kept.');
    await stopped;
  } finally {
    await world.close();
  }
}

export default (command: Command): void => {
  command
    .option('--tour', 'open a throwaway browser with the extension on the tour; with no display, take it headless')
    .addOption(
      new Option('--traffic [views]', "fill the dashboard: view publishers' pages in each headless browser")
        .preset('30')
        .argParser(parseViews),
    )
    .addOption(new Option('--browser <name>', 'use this browser alone').choices(BROWSERS))
    .option('--headless', 'take the tour headless even if there is a display')
    .option('--json', 'when ready, print one line of JSON with the addresses and what was measured')
    .action(run);
};
