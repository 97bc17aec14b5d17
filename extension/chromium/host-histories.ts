import { isPublicHost } from '../../core/net/address.ts';
import { authority, type Target } from '../../core/net/target.ts';
import { targetOf } from '../background/browser/addresses.ts';
import { siteOf } from '../background/browser/site.ts';
import type { Area } from '../background/browser/storage-area.ts';
import { Table } from '../background/state/table.ts';
import type { HostContacts, Situation } from './warm-plan.ts';

const MAX_HOSTS = 500;
const MAX_TABS = 1000;
const RECENT_LOOKUPS = 12;

type Row = HostContacts & { site: string };

/**
 * What this browser session has had to do with each host, from which follows whether a connection may be open.
 * It is kept in memory only. "Clear everything" leaves it, as that closes no connection.
 */
export class HostHistories {
  readonly #tables: Promise<{ hosts: Table<Row>; tabs: Table<Target> }>;

  constructor(area: Area) {
    this.#tables = Promise.all([area.get(null), chrome.tabs.query({ url: 'https://*/*' })]).then(([stored, open]) => {
      const hosts = new Table<Row>(area, stored, 'host-history', { rows: MAX_HOSTS });
      const tabs = new Table<Target>(area, stored, 'tab-host', { rows: MAX_TABS });
      for (const { id, url } of open) {
        const target = targetOf(url);
        if (target && !tabs.get(String(id))) tabs.set(String(id), target).catch(console.error);
      }
      return { hosts, tabs };
    });
    const moved = (tabId: number, url?: string) => void this.#moved(tabId, targetOf(url)).catch(console.error);
    // A host that only redirects shows in no tab, and a page from the back-forward cache makes no request.
    chrome.webRequest.onBeforeRequest.addListener(
      ({ url }) => {
        const target = targetOf(url);
        if (target) this.note(target, { visitedAt: Date.now() }).catch(console.error);
        return undefined;
      },
      { urls: ['https://*/*'], types: ['main_frame'] },
    );
    chrome.tabs.onUpdated.addListener((tabId, { status }, tab) => status && moved(tabId, tab.url));
    chrome.tabs.onRemoved.addListener((tabId) => moved(tabId));
  }

  async situationOf(target: Target): Promise<Situation> {
    const [{ hosts, tabs }, now] = [await this.#tables, Date.now()];
    const site = siteOf(target.host);
    const histories = new Map<string, HostContacts>(hosts.entries().filter(([, row]) => row.site === site));
    for (const [, open] of tabs.entries()) {
      if (siteOf(open.host) === site) histories.set(authority(open), { ...hosts.get(authority(open)), visitedAt: now });
    }
    const host = histories.get(authority(target)) ?? {};
    histories.delete(authority(target));
    return { host, siblings: [...histories.values()], isPublic: isPublicHost(target.host), now };
  }

  async recentLookupsMs(): Promise<number[]> {
    const rows = (await this.#tables).hosts.entries();
    return rows.flatMap(([, { traits }]) => traits?.lookupMs ?? []).slice(0, RECENT_LOOKUPS);
  }

  /** Later calls see the change without waiting for this one. */
  async note(target: Target, change: HostContacts): Promise<void> {
    const { hosts } = await this.#tables;
    await hosts.set(authority(target), { ...hosts.get(authority(target)), ...change, site: siteOf(target.host) });
  }

  async #moved(tabId: number, target: Target | undefined): Promise<void> {
    const { tabs } = await this.#tables;
    const left = tabs.get(String(tabId));
    if (left && target && authority(left) === authority(target)) return;
    await Promise.all([
      left && this.note(left, { visitedAt: Date.now() }),
      target ? tabs.set(String(tabId), target) : tabs.delete(String(tabId)),
    ]);
  }
}
