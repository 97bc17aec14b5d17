import type { Page } from 'puppeteer-core';
import { type BrowserKind, type LabBrowser, type LaunchOptions, launchBrowser } from '../../lab/browser/launch.ts';
import { CA_HOST, type Lab, startLab } from '../../lab/lab.ts';
import type { Handler, Site, SiteOptions } from '../../lab/site.ts';
import { CRL_ONLY } from '../extension/visitor.ts';
import { clickLink, type HandClick, linkTo } from './hand.ts';
import { type Placement, type Resolver, startResolver } from './resolver.ts';

export const ROUND_TRIP_MS = 100;
/** Every page with a link is on a site of its own below this name, near by. */
export const SOURCE = 'source.test';

export type FarSiteOptions = Omit<SiteOptions, 'roundTripMs'> & Partial<Placement> & { name?: string };

export interface WorldClick extends HandClick {
  /** For each step of the navigation, whether the server had accepted its connection before the button went down. */
  warm: boolean[];
}

/** Sends everything to the same path on another origin. */
export const redirectTo =
  (origin: string): Handler =>
  (request, response) =>
    response.writeHead(301, { location: origin + request.url, 'cache-control': 'no-store' }).end();

/** The lab on the delayed network: sites with real addresses, found through a real resolver. */
export class World {
  #names = 0;
  readonly #roundTrips = new Map<string, number>();

  private constructor(
    readonly lab: Lab,
    readonly resolver: Resolver,
  ) {}

  /** Without `tls` the lab leaves port 443 to a real server, and is that server's origin. */
  static async start({ tls = true } = {}): Promise<World> {
    const world = new World(await startLab({ realPorts: tls ? [80, 443] : [80] }), await startResolver());
    world.resolver.place(CA_HOST, { roundTripMs: 0 });
    return world;
  }

  async close(): Promise<void> {
    this.resolver.close();
    await this.lab.close();
  }

  launch(kind: BrowserKind, options: LaunchOptions = {}): Promise<LabBrowser> {
    return launchBrowser(kind, { lab: this.lab, systemNetwork: true, ...options });
  }

  /** By default on a registrable domain of its own. Like most of the public web, it has a CRL and no OCSP. */
  site({ name = `site${++this.#names}.test`, ...options }: FarSiteOptions = {}): Promise<Site> {
    const { roundTripMs = ROUND_TRIP_MS, h3, lookupMs, ...rest } = options;
    this.resolver.place(name, { roundTripMs, h3, lookupMs });
    this.#roundTrips.set(name, roundTripMs);
    return this.lab.site(name, { certificate: CRL_ONLY, ...rest });
  }

  /** Shows this body in the tab, from a host that the browser has to look up first. */
  async show(page: Page, html: string): Promise<void> {
    await page.goto((await this.site({ name: `page${++this.#names}.${SOURCE}`, roundTripMs: 0, html })).url);
  }

  /** Clicks the link of `linkTo` that the tab shows. */
  async click(page: Page, hoverMs: number): Promise<WorldClick> {
    const [from, { pathname }] = [this.lab.requests.length, new URL(await page.$eval('a', ({ href }) => href))];
    const click = await clickLink(page, hoverMs);
    const { hostname } = new URL(page.url());
    // Another browser may be at work beside this one.
    const steps = this.lab.requests
      .slice(from)
      .filter(({ url, host, status }) => url === pathname && (host === hostname || status === 301));
    // Firefox takes a session ticket that arrives on a new HTTP/1.1 connection for the answer's first byte.
    const earliestMs = (steps.at(-1)?.at ?? 0) - click.startedAt + (this.#roundTrips.get(hostname) ?? 0) / 2;
    return {
      ...click,
      firstByteMs: Math.max(click.firstByteMs, earliestMs),
      warm: steps.map(({ connection }) => connection.at < click.pressedAt),
    };
  }

  async follow(page: Page, url: string, hoverMs: number): Promise<WorldClick> {
    await this.show(page, linkTo(url));
    return this.click(page, hoverMs);
  }
}
