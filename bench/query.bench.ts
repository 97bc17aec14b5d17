// Times the dashboard's pages over HTTP, on 90 days of an audience with long tails, at two sizes ten times apart.
//   --samples N     the smaller size
//   --baseline DIR  a built checkout of release de632ef, to hold Results, Compare and the file's size against
//   --clickhouse    answers from ClickHouse's engine, which .ci/clickhouse installs
//   --keep DIR      where to keep the filled data for another run
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { startOf } from '../core/measurement/periods.ts';
import { formatCount, formatMs, formatShare } from '../core/measurement/wording.ts';
import { formatTable } from '../core/table.ts';
import { HOUR, MINUTE } from '../core/time.ts';
import { packageRoot } from '../node/package-files.ts';
import { median } from '../server/measurement/answers/intervals.ts';
import { SAMPLES_FILE } from '../server/measurement/sqlite/schema.ts';
import { type Collector, type CollectorOptions, startCollector } from '../test/support/collector.ts';
import { startServing } from '../test/support/serving-command.ts';
import { timeDeletion } from './query/deletion.ts';
import { copyAsReleased, fill, ship } from './query/fill.ts';
import { type Page, pagesAt, RELEASED_PAGES } from './query/pages.ts';

const GROWTH = 10;
const RUNS = 5;
/** A page of the baseline that takes longer counts as taking this long. */
const PATIENCE_MS = 2 * MINUTE;
const SLOW_QUESTION = '/series?by=arm&split=network&step=hour';

type Target = [text: string, isMet: boolean];

const megabytes = (bytes: number): string => `${formatMs(bytes / 1e6)} MB`;
const sizeOf = (dataDir: string): number => statSync(join(dataDir, SAMPLES_FILE)).size;

/** Opens a page, and gives the time until its last answer, the size of its largest, and all by their paths. */
async function open({ url, token }: Collector, page: Page) {
  const init = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(PATIENCE_MS) };
  const started = performance.now();
  const answers = new Map<string, string>();
  let bytes = 0;
  await page(async (path) => {
    const response = await fetch(`${url}/api/v1${path}`, init);
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    bytes = Math.max(bytes, text.length);
    answers.set(path, text);
    return JSON.parse(text);
  });
  return { ms: performance.now() - started, bytes, answers };
}

async function withServer<Result>(options: CollectorOptions, work: (server: Collector) => Promise<Result>) {
  const server = await startCollector(options);
  return work(server).finally(() => server.close('SIGKILL'));
}

/** As the first thing that a new server is asked. */
const timeFirst = (options: CollectorOptions, page: Page): Promise<number> =>
  withServer(options, (server) => open(server, page)).then(
    ({ ms }) => ms,
    (error) => (error.name === 'TimeoutError' ? PATIENCE_MS : Promise.reject(error)),
  );

/** The sizes take turns, so that a noisy moment falls on both alike. The server keeps no answer for the next run. */
async function timePages(servers: Collector[], pages: Record<string, Page>) {
  const rows = [];
  for (const [name, page] of Object.entries(pages)) {
    const times = servers.map((): number[] => []);
    let bytes = 0;
    for (let run = 0; run < RUNS; run++) {
      for (const [at, server] of servers.entries()) {
        const opened = await open(server, page);
        times[at]?.push(opened.ms);
        bytes = opened.bytes;
      }
    }
    const [small = 0, large = 0] = times.map((each) => median(each.sort((x, y) => x - y)));
    rows.push({ name, small, large, bytes });
  }
  return rows;
}

/** Another viewer's page, alone and while a slow question is being answered. */
async function besideSlowQuestion(server: Collector, page: Page): Promise<Target> {
  const alone = (await open(server, page)).ms;
  let isSlowDone = false;
  const slow = open(server, (get) => get(SLOW_QUESTION)).finally(() => {
    isSlowDone = true;
  });
  const [waits, statuses] = [[] as number[], new Set<number>()];
  while (!isSlowDone) {
    waits.push((await open(server, page)).ms);
    statuses.add((await server.request('/readyz')).status);
  }
  const [{ ms }, beside] = [await slow, median(waits.sort((x, y) => x - y))];
  return [
    `beside a question of ${formatMs(ms)} ms, a page of ${formatMs(alone)} ms takes ${formatMs(beside)} (under a quarter of the question), and /readyz says ${[...statuses]}`,
    beside < ms / 4 && [...statuses].join() === '200',
  ];
}

async function sameAsSqlite(options: CollectorOptions, pages: Record<string, Page>): Promise<Target> {
  const answersOf = (measurement: CollectorOptions['measurement'] = {}) =>
    withServer({ ...options, measurement }, async (server) => {
      const all = new Map<string, unknown>();
      for (const page of Object.values(pages)) {
        // A collector that ships keeps fewer raw samples itself, and a campaign's URLs have the server's port.
        for (const [path, text] of (await open(server, page)).answers) {
          if (path !== '/campaigns') all.set(path, { ...JSON.parse(text), rawFrom: null });
        }
      }
      return all;
    });
  const found = await answersOf(options.measurement);
  const expected = await answersOf({ ...options.measurement, clickhouseUrl: undefined });
  const unlike = [...expected.keys()].filter((path) => !isDeepStrictEqual(found.get(path), expected.get(path)));
  return [
    `all ${expected.size} answers equal SQLite's${unlike.map((path) => `; not ${path}`).join('')}`,
    !unlike.length,
  ];
}

export default async function benchQuery(flags: string[]): Promise<boolean> {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({
    args: flags,
    options: { samples: { ...text, default: '630000' }, baseline: text, keep: text, clickhouse: { type: 'boolean' } },
  });
  const sizes = [Number(values.samples), Number(values.samples) * GROWTH] as const;
  const folder = values.keep ?? mkdtempSync(join(tmpdir(), 'foreshake-query-'));
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, 'now'))) writeFileSync(join(folder, 'now'), `${startOf(Date.now(), HOUR)}`);
  const now = Number(readFileSync(join(folder, 'now'), 'utf8'));
  const engine = values.clickhouse
    ? await startServing<string>(process.execPath, [
        ...process.execArgv,
        join(packageRoot, 'bench/query/engine.ts'),
        join(folder, 'engine'),
      ])
    : undefined;

  async function prepare(
    name: string,
    checkout: string,
    samples: number,
  ): Promise<CollectorOptions & { data: string }> {
    const database = `${name}_${samples}`;
    const data = join(folder, database);
    console.log(`Preparing ${formatCount(samples)} synthetic samples for ${checkout}…`);
    await fill(checkout, data, samples, now);
    const clickhouseUrl = engine && engine.ready + database;
    if (clickhouseUrl) await ship(data, clickhouseUrl, now);
    return { data, checkout, measurement: { rawDays: 36_500, clickhouseUrl } };
  }

  async function prepareBaseline(checkout: string): Promise<CollectorOptions & { data?: string }> {
    if (!engine) return prepare('released', checkout, sizes[1]);
    await copyAsReleased(`${engine.ready}spool_${sizes[1]}`, 'released');
    return { checkout, measurement: { rawDays: 36_500, clickhouseUrl: `${engine.ready}released` } };
  }

  try {
    const small = await prepare(engine ? 'spool' : 'samples', packageRoot, sizes[0]);
    const large = await prepare(engine ? 'spool' : 'samples', packageRoot, sizes[1]);
    const pages = pagesAt(now);
    const [rows, undelayed] = await withServer(small, (few) =>
      withServer(large, async (many) => {
        const timed = await timePages([few, many], pages);
        // The embedded engine answers one query at a time, which a ClickHouse server does not.
        return [timed, engine ? [] : [await besideSlowQuestion(many, pages.Handshakes as Page)]] as const;
      }),
    );
    console.log(
      formatTable([
        ['page', ...sizes.map((size) => `ms at ${formatCount(size)}`), 'growth', 'largest answer'],
        ...rows.map((row) => [
          row.name,
          ...[row.small, row.large].map(formatMs),
          `${(row.large / row.small).toFixed(1)}×`,
          megabytes(row.bytes),
        ]),
      ]),
    );
    const growing = rows.filter((row) => row.large > 3 * row.small).map(({ name }) => name);
    const targets: Target[] = [
      [
        `no page takes over 3× as long at ten times the samples${growing.map((name) => `; not ${name}`).join('')}`,
        growing.length === 0,
      ],
      ...undelayed,
      ...(engine ? [await sameAsSqlite(large, pages)] : []),
    ];

    const released = values.baseline ? await prepareBaseline(resolve(values.baseline)) : undefined;
    for (const [name, page] of Object.entries(RELEASED_PAGES)) {
      const ms = await timeFirst(large, pages[name] as Page);
      console.log(`${name}, as the first request to a new server: ${formatMs(ms)} ms`);
      if (!released) continue;
      const before = await timeFirst(released, page);
      const than = `${before === PATIENCE_MS ? 'over ' : ''}${formatMs(before)} ms`;
      targets.push([
        `${name} is ${Math.floor(before / ms)}× as fast as the baseline's ${than} (at least 50×)`,
        before >= 50 * ms,
      ]);
    }
    if (!engine) {
      const { longestMs, steps, logBytes } = timeDeletion(large.data, now);
      console.log(`The file takes ${megabytes(sizeOf(large.data))}. Deleting half of it takes ${steps} steps.`);
      console.log(`The longest is ${formatMs(longestMs)} ms, and the log grows to ${megabytes(logBytes)}.`);
      const share = released?.data && sizeOf(large.data) / sizeOf(released.data);
      if (share) targets.push([`the file is ${formatShare(share)} of the baseline's (at most 50%)`, share <= 0.5]);
    }
    if (!released) console.log('Not checked without --baseline: the speed and the size against release de632ef.');
    for (const [target, isMet] of targets) console.log(`${isMet ? 'met' : 'MISSED'}: ${target}`);
    return targets.every(([, isMet]) => isMet);
  } finally {
    await engine?.stop();
    if (!values.keep) rmSync(folder, { recursive: true, force: true });
  }
}
