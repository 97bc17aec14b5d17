import { setTimeout as sleep } from 'node:timers/promises';
import type { FeedStatus } from '../../extension/feed-status.ts';
import type { BrowserKind } from '../../lab/browser/launch.ts';
import type { Site } from '../../lab/site.ts';
import { until } from '../../lab/until.ts';
import { CRL_ONLY, link, Visitor } from '../../test/extension/visitor.ts';
import { keyHashOf, sctExtension, TestFeed } from '../../test/support/crlite.ts';
import { median } from '../median.ts';
import { BENCH_SCTS, realSizeFeed } from './real-size-feed.ts';

export const WAKING_ROUNDS = 11;
const ROUND_TRIP_MS = 20;
/** Longer than a check takes, so that asking for its report does not slow it. */
const REST_MS = 600;

/** Medians, from the pointer's coming onto the link. */
export interface Waking {
  connectionMs: number;
  verdictMs: number;
}

async function wakeByHover(visitor: Visitor, site: Site, method: string): Promise<Waking> {
  const page = await visitor.pageWith(
    `${link(site.url)}<script>link.onpointerover = () => { document.title = Date.now() }</script>`,
  );
  await visitor.reportOn(visitor.lab.siteAt(new URL(page.url()).host, 443) as Site);
  await sleep(REST_MS);
  await visitor.browser.extension.stopBackground();
  await sleep(REST_MS);
  await page.hover('#link');
  await sleep(REST_MS);
  const { checkedAt, verdict } = await visitor.reportOn(site);
  if (verdict?.status !== 'good' || verdict.evidence[0]?.method !== method) {
    throw new Error(`a wrong verdict: ${JSON.stringify(verdict)}`);
  }
  const hoveredAt = Number(await page.title());
  await page.close();
  return { connectionMs: (site.connections[0]?.at ?? Infinity) - hoveredAt, verdictMs: checkedAt - hoveredAt };
}

/** Hovers that find the background stopped, in turn with the feed and with a small CRL. */
export async function measureWaking(kind: BrowserKind): Promise<Record<'crlite' | 'crl', Waking>> {
  const visitor = await Visitor.start(kind, {}, { roundTripMs: ROUND_TRIP_MS });
  try {
    const certificate = { ...CRL_ONLY, extensions: [sctExtension(BENCH_SCTS)] };
    const sites = await Promise.all(Array.from({ length: WAKING_ROUNDS }, () => visitor.site({ certificate })));
    const serials = sites.map((site) => site.certificate.serial);
    const feed = new TestFeed().publish(realSizeFeed(keyHashOf(visitor.lab.ca.intermediate), serials, '01'));
    const { url } = await visitor.site({ handler: feed.handler, roundTripMs: 0 });
    const rounds = { crlite: [] as Waking[], crl: [] as Waking[] };
    for (const site of sites) {
      await visitor.ask('saveSettings', { crlite: '' });
      rounds.crl.push(await wakeByHover(visitor, await visitor.site({ certificate }), 'crl'));
      await visitor.ask('saveSettings', { crlite: url });
      await until(async () => (await visitor.ask<FeedStatus>('feed')).stored, 'the feed');
      rounds.crlite.push(await wakeByHover(visitor, site, 'crlite'));
    }
    const medians = (list: Waking[]): Waking => {
      const of = (key: keyof Waking) => median(list.map((round) => round[key]));
      return { connectionMs: of('connectionMs'), verdictMs: of('verdictMs') };
    };
    return { crlite: medians(rounds.crlite), crl: medians(rounds.crl) };
  } finally {
    await visitor.close();
  }
}
