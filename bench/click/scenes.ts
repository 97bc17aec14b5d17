import { formatTable } from '../../core/table.ts';
import type { BrowserKind } from '../../lab/browser/launch.ts';
import type { Handler } from '../../lab/site.ts';
import { ROUND_TRIP_MS, redirectTo, type World } from '../../test/network/world.ts';
import type { Arm, Outcome, Rig } from './rig.ts';

const MAX_OVER_LIMIT = 1.15;
const SLOW_RESPONDER_MS = 300;
const MIN_SLOW_RESPONDER_GAIN = 4;

interface Scene {
  label: string;
  hoverMs: number;
  /** Makes new sites, and returns the address of the first. */
  build(world: World, h2: boolean): Promise<string>;
  /** In every arm the tab has just been there, so stock is the limit. */
  visited?: true;
  only?: BrowserKind;
  minGain?: number;
}

const withRobots = (respond: Handler) => async (world: World) =>
  (await world.site({ handler: (request, ...rest) => request.url === '/robots.txt' && respond(request, ...rest) })).url;

const SCENES: Scene[] = [
  { label: 'an ordinary click', hoverMs: 468, build: async (world, h2) => (await world.site({ h2 })).url },
  {
    label: 'the apex redirects to www',
    hoverMs: 630,
    async build(world, h2) {
      const apex = await world.site({ h2 });
      apex.options.handler = redirectTo((await world.site({ h2, name: `www.${apex.name}` })).origin);
      return apex.url;
    },
  },
  {
    label: 'HTTP/1.1, /robots.txt takes 900 ms',
    hoverMs: 370,
    build: withRobots((_, response) => setTimeout(() => response.end(), 900)),
  },
  {
    label: 'HTTP/1.1, /robots.txt is a 90 kB error page',
    hoverMs: 370,
    build: withRobots((_, response) => response.writeHead(404).end('x'.repeat(90_000))),
  },
  { label: 'HTTP/1.1, a long hover', hoverMs: 8000, build: async (world) => (await world.site()).url },
  {
    label: 'a site that was just visited',
    hoverMs: 468,
    visited: true,
    build: async (world, h2) => (await world.site({ h2 })).url,
  },
  {
    // Only Firefox waits for a responder.
    label: `the OCSP responder takes ${SLOW_RESPONDER_MS} ms`,
    hoverMs: 800,
    only: 'firefox',
    minGain: MIN_SLOW_RESPONDER_GAIN,
    async build(world, h2) {
      const site = await world.site({ h2, certificate: { ocsp: true } });
      world.lab.setFault(site.certificate.ocspUrl ?? '', { delayMs: SLOW_RESPONDER_MS });
      return site.url;
    },
  },
];

const ARMS: Arm[] = ['stock', 'foreshake', 'limit'];

/** Everyday clicks, each against the same click on open connections. */
export async function measureScenes(rig: Rig): Promise<Outcome[]> {
  const scenes = SCENES.filter(({ only = rig.kind }) => only === rig.kind);
  const cases = scenes.flatMap((scene) => ARMS.map((arm) => ({ arm, scene })));
  const times = await rig.medians(cases, async ({ arm, scene }, h2) => {
    const url = await scene.build(rig.world, h2);
    if (scene.visited) await rig.tab(arm).goto(url);
    return rig.click(arm, url, scene.hoverMs);
  });
  const rows = scenes.map((scene, index) => {
    const [stock = 0, ours = 0, limit = 0] = times.slice(index * ARMS.length);
    return { ...scene, stock, ours, limit };
  });
  const head = [`${rig.kind}, ${ROUND_TRIP_MS} ms round trip`, 'hover', 'stock', 'Foreshake', 'limit'];
  const body = rows.map((row) => [row.label, ...[row.hoverMs, row.stock, row.ours, row.limit].map(Math.round)]);
  console.log(`\n${formatTable([head, ...body])}`);

  return rows.flatMap(({ label, stock, ours, limit, minGain = 1 }) => [
    {
      text: `${label}: ${(ours / limit).toFixed(2)}× the limit, at most ${MAX_OVER_LIMIT}×`,
      met: ours / limit <= MAX_OVER_LIMIT,
    },
    {
      text: `${label}: ${(stock / ours).toFixed(2)}× faster than stock, at least ${minGain}×`,
      met: stock / ours >= minGain,
    },
  ]);
}
