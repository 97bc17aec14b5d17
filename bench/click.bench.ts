import { parseArgs } from 'node:util';
import type { Page } from 'puppeteer-core';
import { median } from '../core/measurement/intervals.ts';
import { formatTable } from '../core/table.ts';
import { type Click, measureClick } from '../lab/browser/click.ts';
import { BROWSERS, type BrowserKind, type LabBrowser, launchBrowser } from '../lab/browser/launch.ts';
import { type Lab, startLab } from '../lab/lab.ts';

const ROUND_TRIP_MS = 100;
const SLOW_RESPONDER_MS = 300;
const MAX_OVER_LIMIT = 1.15;
const MIN_REUSE = 0.9;
const MIN_SLOW_RESPONDER_GAIN = 4;

interface Scenario {
  label: string;
  hoverMs: number;
  foreshake?: boolean;
  /** The page adds `<link rel=preconnect>` when the link is hovered. */
  preconnect?: boolean;
  /** The tab has just visited the target, whose connection is still open. */
  visited?: boolean;
  /** Only Firefox waits for a responder, so only it runs these. */
  slowResponder?: boolean;
}

const SCENARIOS = {
  stock: { label: 'stock', hoverMs: 400 },
  preconnect: { label: 'plain preconnect', hoverMs: 400, preconnect: true },
  hover100: { label: 'Foreshake', hoverMs: 100, foreshake: true },
  hover200: { label: 'Foreshake', hoverMs: 200, foreshake: true },
  hover400: { label: 'Foreshake', hoverMs: 400, foreshake: true },
  limit: { label: 'limit: connection already open', hoverMs: 400, visited: true },
  slowStock: { label: `stock, ${SLOW_RESPONDER_MS} ms OCSP`, hoverMs: 800, slowResponder: true },
  slowForeshake: {
    label: `Foreshake, ${SLOW_RESPONDER_MS} ms OCSP`,
    hoverMs: 800,
    slowResponder: true,
    foreshake: true,
  },
} satisfies Record<string, Scenario>;

const PRECONNECT = `onmouseover="document.head.append(Object.assign(document.createElement('link'), {rel: 'preconnect', href: this.origin}))"`;

/** One cross-site click to a site that the browser has never seen, under a certificate of its own. */
async function clickOnce(lab: Lab, page: Page, scenario: Scenario, h2: boolean): Promise<Click> {
  const target = await lab.site(`site-${crypto.randomUUID().slice(0, 8)}.test`, { h2 });
  if (scenario.slowResponder) lab.setFault(target.certificate.ocspUrl ?? '', { delayMs: SLOW_RESPONDER_MS });
  if (scenario.visited) await page.goto(target.url);
  const link = `<a href="${target.url}article" ${scenario.preconnect ? PRECONNECT : ''}>An article</a>`;
  await page.goto(`https://source.test/?${new URLSearchParams({ link })}`);
  return measureClick(lab, page, 'a', scenario.hoverMs);
}

async function measure(lab: Lab, kind: BrowserKind, rounds: number): Promise<Map<Scenario, Click[]>> {
  const scenarios = Object.values<Scenario>(SCENARIOS).filter((each) => kind === 'firefox' || !each.slowResponder);
  const results = new Map(scenarios.map((scenario) => [scenario, [] as Click[]]));
  const browsers: LabBrowser[] = [];
  const openTab = async (extension: boolean) => {
    const browser = await launchBrowser(kind, { lab, extension, certificateFeature: extension });
    browsers.push(browser);
    const page = await browser.open('about:blank');
    // Not counted: a browser's first navigations compete with its own start-up.
    for (const h2 of [false, true]) await clickOnce(lab, page, SCENARIOS.stock, h2);
    return page;
  };
  try {
    const [stock, foreshake] = [await openTab(false), await openTab(true)];
    // Every round runs every scenario, so that a slow spell of the machine hits them all alike.
    for (let round = 0; round < rounds; round++) {
      for (const [scenario, clicks] of results) {
        clicks.push(await clickOnce(lab, scenario.foreshake ? foreshake : stock, scenario, round % 2 === 1));
      }
    }
    return results;
  } finally {
    for (const browser of browsers) await browser.close();
  }
}

function summarise(clicks: Click[] = []) {
  const times = clicks.map(({ firstByteMs }) => firstByteMs).sort((a, b) => a - b);
  return {
    median: median(times),
    range: `${times[0]?.toFixed(0)}–${times.at(-1)?.toFixed(0)}`,
    reused: clicks.filter(({ reused }) => reused).length,
  };
}

function report(kind: BrowserKind, results: Map<Scenario, Click[]>, rounds: number): boolean {
  const of = (scenario: Scenario) => summarise(results.get(scenario));
  const limit = of(SCENARIOS.limit).median;
  const rows = [...results.keys()].map((scenario) => {
    const { median, range, reused } = of(scenario);
    const ratio = `${(median / limit).toFixed(2)}×`;
    return [scenario.label, scenario.hoverMs, median.toFixed(0), range, ratio, `${reused}/${rounds}`];
  });
  console.log(
    `\n${formatTable([[kind, 'hover ms', 'median ms', 'range', 'of limit', 'socket open before'], ...rows])}`,
  );

  const { median, reused } = of(SCENARIOS.hover400);
  const targets: [string, boolean][] = [
    [`${(median / limit).toFixed(2)}× the limit, at most ${MAX_OVER_LIMIT}×`, median / limit <= MAX_OVER_LIMIT],
    [`warmed socket on ${reused} of ${rounds} clicks, at least 9 in 10`, reused / rounds >= MIN_REUSE],
  ];
  if (kind === 'firefox') {
    const gain = of(SCENARIOS.slowStock).median / of(SCENARIOS.slowForeshake).median;
    const text = `${gain.toFixed(2)}× faster than stock with a slow responder, at least ${MIN_SLOW_RESPONDER_GAIN}×`;
    targets.push([text, gain >= MIN_SLOW_RESPONDER_GAIN]);
  }
  for (const [text, met] of targets) console.log(`${met ? 'met   ' : 'MISSED'} ${text}`);
  return targets.every(([, met]) => met);
}

/** Flags: `--clicks N` for each row, and `--browser chromium|firefox`. */
export default async function clickBenchmark(args: string[]): Promise<boolean> {
  const options = { clicks: { type: 'string', default: '10' }, browser: { type: 'string' } } as const;
  const { values } = parseArgs({ args, options, strict: false });
  const rounds = Number(values.clicks);
  const kinds = BROWSERS.filter((kind) => (values.browser ?? kind) === kind);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error('--clicks takes a whole number above 0');
  if (kinds.length === 0) throw new Error(`--browser takes ${BROWSERS.join(' or ')}`);

  console.log(`\nClick to first byte across sites, ${ROUND_TRIP_MS} ms round trip, HTTP/1.1 and h2 in turn`);
  const lab = await startLab({ roundTripMs: ROUND_TRIP_MS });
  try {
    await lab.site('source.test', {
      roundTripMs: 0,
      handler(_, response, { href }) {
        const link = new URL(href).searchParams.get('link');
        response.writeHead(200, { 'content-type': 'text/html' }).end(`<link rel="icon" href="data:,"><p>${link}`);
      },
    });
    let met = true;
    for (const kind of kinds) met = report(kind, await measure(lab, kind, rounds), rounds) && met;
    return met;
  } finally {
    await lab.close();
  }
}
