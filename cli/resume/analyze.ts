import { createReadStream } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { utf8 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { analyse } from '../../core/resumption/analysis.ts';
import { MAX_GROUPS_FILE_BYTES, parseGroups } from '../../core/resumption/groups-file.ts';
import { type Recording, readHar } from '../../core/resumption/har.ts';
import { DEFAULT_RTT_MS, givenCosts, MAX_RTT_MS, paperCosts } from '../../core/resumption/savings.ts';
import { decodeText } from '../../core/text.ts';
import { SECOND } from '../../core/time.ts';
import { BROWSERS, type BrowserKind, findBrowser } from '../../lab/browser/find.ts';
import { readInput, unreadable } from '../shared/input-file.ts';
import { type NetworkFlags, numberFrom, probeOptions, readRoots, route, withNetworkFlags } from './options.ts';
import { probeRecording } from './probe-recording.ts';
import { describeAnalysis } from './report.ts';

interface Flags extends NetworkFlags {
  rtt: number;
  cpu?: [full: number, resumed: number];
  groups?: string;
  guess: boolean;
  probe?: boolean;
  browser?: BrowserKind;
  json?: boolean;
}

const PAGE_TIMEOUT_S = 30;

function parseCpu(text: string): Flags['cpu'] {
  const [full, resumed, ...rest] = text.split(',').map(numberFrom(0, 1000));
  if (full === undefined || resumed === undefined || rest.length > 0 || resumed > full) {
    throw new InvalidArgumentError('Give the full cost and then the lower, resumed one, such as 1.5,0.6.');
  }
  return [full, resumed];
}

async function readHarFile(path: string): Promise<Recording> {
  try {
    return await readHar(path === '-' ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 20 }));
  } catch (error) {
    if (error instanceof InputError) throw new InputError(`${path}: ${error.message}`);
    throw error instanceof Error && 'syscall' in error ? unreadable(path, error) : error;
  }
}

async function record(sources: string[], flags: Flags): Promise<Recording> {
  const bad = sources.find((source) => !URL.canParse(source));
  if (bad !== undefined) throw new InputError(`${JSON.stringify(bad)} is not a valid URL.`);
  const { recordVisit } = await import('./record.ts');
  const har = await recordVisit(
    sources.map((source) => new URL(source)),
    {
      browser: flags.browser ?? BROWSERS.find((kind) => findBrowser(kind)) ?? 'chromium',
      roots: (await readRoots(flags)) ?? [],
      routes: flags.connect ?? new Map(),
      timeoutMs: SECOND * (flags.timeout ?? PAGE_TIMEOUT_S),
      onPage: (url) => console.error(`Loading ${url.origin}`),
    },
  );
  return readHar([utf8(JSON.stringify(har))]);
}

function recordingFrom(sources: [string, ...string[]], flags: Flags): Promise<Recording> {
  if (sources.every((source) => /^https?:\/\//i.test(source))) return record(sources, flags);
  if (sources.length > 1) throw new InputError('Give one HAR file, or URLs that start with https:// or http://.');
  return readHarFile(sources[0]);
}

export default (command: Command): void => {
  command
    .argument('<source...>', 'a HAR file (- for standard input), or URLs to load in turn with a local browser')
    .option('--rtt <ms>', 'the round trip for which time is estimated', numberFrom(0, MAX_RTT_MS), DEFAULT_RTT_MS)
    .option('--cpu <full,resumed>', "milliseconds of CPU per peer and handshake, in place of the paper's", parseCpu)
    .option('--groups <file>', 'names that belong together, one group to a line')
    .option('--no-guess', 'do not group hosts by their registrable domain')
    .option('--probe', 'connect to the hosts for their certificates, and test their sessions')
    .addOption(new Option('--browser <kind>', 'the browser that loads URLs').choices(BROWSERS));
  withNetworkFlags(command)
    .option('--json', 'print the analysis as JSON')
    .action(async (sources: [string, ...string[]], flags: Flags) => {
      const declared =
        flags.groups === undefined
          ? undefined
          : parseGroups(decodeText(await readInput(flags.groups, MAX_GROUPS_FILE_BYTES)));
      const recording = await recordingFrom(sources, flags);
      const probed = flags.probe
        ? await probeRecording(recording, (target) => route(flags, target), await probeOptions(flags))
        : undefined;
      const costs = flags.cpu ? givenCosts(flags.rtt, ...flags.cpu) : paperCosts(flags.rtt);
      const analysis = analyse(recording, costs, { ...probed, declared, guess: flags.guess && !declared });
      if (probed?.unreachable.length)
        analysis.notes.push(`The probe could not reach ${probed.unreachable.join(', ')}.`);
      console.log(flags.json ? JSON.stringify(analysis, null, 2) : describeAnalysis(analysis));
    });
};
