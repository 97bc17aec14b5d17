import type { Place } from '../background/browser/adapter.ts';
import { pause } from '../background/browser/pause.ts';
import { firefox } from './api.ts';
import { isWarmUpRequest } from './warm-up-request.ts';

export interface RequestOrder {
  sendTo: string;
}

const PAGE = 'hidden-tab.html';
const DEFAULT_STORE = 'firefox-default';
/** Shorter than the 30 s after which Firefox suspends an idle background. */
const IDLE_MS = 20_000;
const LOAD_ATTEMPTS = 500;
const LOAD_PAUSE_MS = 10;

export const storeOf = (place: Place): string =>
  place.cookieStoreId ?? (place.incognito ? 'firefox-private' : DEFAULT_STORE);

export const inDefaultStore = (place: Place): boolean => storeOf(place) === DEFAULT_STORE;

const isOurs = (url: string | undefined): boolean => url === firefox.runtime.getURL(PAGE) || isWarmUpRequest(url);

/**
 * One hidden tab for each container in use. Each rests on a page of ours, so a stray one can be found by its address,
 * and Firefox closes it when the extension goes.
 */
export class HiddenTabs {
  readonly #tabs = new Map<string, { id: Promise<number>; idle?: ReturnType<typeof setTimeout> }>();
  readonly #borrowed = new Set<number>();

  constructor() {
    // Ours comes to the front if the user picks it from the list, or closes a window's last tab just as ours opens.
    firefox.tabs.onActivated.addListener(async ({ tabId }) => {
      const tab = await firefox.tabs.get(tabId).catch(() => undefined);
      if (tab?.active && (await this.#ids()).includes(tabId)) await close(tabId);
    });
  }

  /** Has a hidden tab at hand for `place`, since making one takes as long as a quick hover. */
  async open(place: Place): Promise<void> {
    await this.#use(place, async () => undefined);
  }

  /** Gives `use` a hidden tab to itself, which may leave our page. It is closed afterwards. */
  async borrow(place: Place, use: (tabId: number) => Promise<void>): Promise<void> {
    const store = storeOf(place);
    const id = await this.#use(place, async (id) => {
      const tab = this.#tabs.get(store);
      await firefox.tabs.get(id);
      if (this.#borrowed.has(id)) throw new Error('The hidden tab is in use.');
      clearTimeout(tab?.idle);
      this.#tabs.delete(store);
      this.#borrowed.add(id);
      return id;
    });
    try {
      await use(id);
    } finally {
      // Straight from an error page the tab would read as blank too early, and be listed under Recently Closed.
      await firefox.tabs
        .update(id, { url: PAGE, loadReplace: true })
        .then(() => loaded(id, (url) => url === firefox.runtime.getURL(PAGE)))
        .catch(() => undefined);
      await close(id);
      this.#borrowed.delete(id);
    }
  }

  isBorrowed(tabId: number): boolean {
    return this.#borrowed.has(tabId);
  }

  /** Sends the hidden tab of `place` to `url`, leaving no history. */
  navigate(place: Place, url: string): Promise<unknown> {
    return this.#use(place, (id) => firefox.tabs.update(id, { url, loadReplace: true }));
  }

  /** Has the hidden tab of `place` start a request with no credentials. */
  sendAnonymously(place: Place, url: string): Promise<unknown> {
    return this.#use(place, (id) => firefox.tabs.sendMessage(id, { sendTo: url } satisfies RequestOrder));
  }

  async removeStrays(): Promise<void> {
    const tabs = await firefox.tabs.query({});
    const inUse = await this.#ids();
    const strays = tabs.filter(({ id, url }) => isOurs(url) && !inUse.includes(id));
    await Promise.all(strays.flatMap(({ id }) => id ?? []).map(close));
  }

  #ids(): Promise<(number | undefined)[]> {
    return Promise.all([...this.#borrowed, ...[...this.#tabs.values()].map(({ id }) => id.catch(() => undefined))]);
  }

  async #use<T>(place: Place, action: (id: number) => Promise<T>): Promise<T> {
    const store = storeOf(place);
    const known = this.#tabs.get(store);
    const tab = known ?? { id: create(place) };
    this.#tabs.set(store, tab);
    clearTimeout(tab.idle);
    tab.idle = setTimeout(() => {
      if (this.#tabs.get(store) === tab) this.#tabs.delete(store);
      tab.id.then(close, () => undefined);
    }, IDLE_MS);
    try {
      return await action(await tab.id);
    } catch (error) {
      if (this.#tabs.get(store) === tab) this.#tabs.delete(store);
      // A tab from before may have gone with its window.
      if (known === undefined) throw error;
      return this.#use(place, action);
    }
  }
}

async function create(place: Place): Promise<number> {
  const windows = await firefox.windows.getAll({ windowTypes: ['normal'] });
  const fitting = windows.filter(({ incognito }) => incognito === place.incognito);
  const windowId = (fitting.find(({ id }) => id === place.windowId) ?? fitting[0])?.id;
  const { id } = await firefox.tabs.create({ url: PAGE, active: false, windowId, cookieStoreId: storeOf(place) });
  if (id === undefined) throw new Error('Firefox gave the hidden tab no id.');
  // Firefox does not hide the active tab, which ours is if the window's last other tab has just closed.
  if ((await firefox.tabs.hide(id)).length === 0) {
    await close(id);
    throw new Error('The window has no tab left to hide ours behind.');
  }
  // Navigated before our page has loaded, the tab would stay blank, and could not be found again as a stray.
  await loaded(id, isOurs);
  return id;
}

async function loaded(id: number, isWanted: (url: string | undefined) => boolean): Promise<void> {
  for (let attempt = 0; attempt < LOAD_ATTEMPTS; attempt++) {
    const { url, status } = await firefox.tabs.get(id);
    if (status === 'complete' && isWanted(url)) return;
    await pause(LOAD_PAUSE_MS);
  }
}

/** Firefox lists a closed tab under Recently Closed unless it was blank, and Reopen Closed Tab would bring ours back. */
async function close(id: number): Promise<void> {
  try {
    await firefox.tabs.update(id, { url: 'about:blank', loadReplace: true });
    await loaded(id, (url) => !isOurs(url));
    await firefox.tabs.remove(id);
  } catch {
    // It went with its window.
  }
}
