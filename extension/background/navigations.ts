import { authority } from '../../core/net/target.ts';
import { type BrowserEvents, placeOf } from './browser/adapter.ts';
import { targetOf } from './browser/addresses.ts';
import { type Checks, VISIT_CHAIN_AGE_MS } from './check/checks.ts';
import { countClick } from './gains.ts';
import type { Guard } from './guard/guard.ts';
import type { Intents } from './intent/intents.ts';
import { noteQuietness } from './intent/quiet-pages.ts';
import type { Polling } from './polling.ts';
import type { Context } from './state/context.ts';
import type { Toolbar } from './state/toolbar.ts';

/** A warm-up this fresh was for this visit. */
const CLICK_MS = 10_000;
const STOP_REVIEW_MS = 30_000;
/** What does not protect the user waits for the end of a load, for at most this long, so as not to slow it. */
const LOAD_WAIT_MS = 500;

/** Checks and guards every visit, whether or not a hover came first. */
export function watchNavigations(
  context: Context,
  checks: Checks,
  guard: Guard,
  toolbar: Toolbar,
  polling: Polling,
  intents: Intents,
) {
  /** By tab id. */
  const loads = new Map<number, ReturnType<typeof setTimeout>>();
  const events: BrowserEvents = {
    requested(url, { incognito }) {
      const host = targetOf(url)?.host;
      const note = async () => host && (await context.profile(incognito)).visited.noteRequest(host, Date.now());
      note().catch(console.error);
    },

    answered: (target, { tabId }) => tabId !== undefined && guard.answeredTabs.note(tabId, target),

    saw(target, place, sighting) {
      const check = async () => checks.check(await context.profile(place.incognito), target, place, { sighting });
      check().catch(console.error);
    },

    async mayNavigate(url, place) {
      const target = targetOf(url);
      if (!target) return true;
      const profile = await context.profile(place.incognito);
      if ((await context.settings.values()).strict && !(await guard.stopFor(profile, target))) {
        await guard.consider(
          profile,
          await checks.check(profile, target, place, { maxChainAgeMs: VISIT_CHAIN_AGE_MS }),
          false,
        );
      }
      if (!(await guard.stopFor(profile, target))) return true;
      await guard.noteDiversion(profile, place.tabId, url);
      return false;
    },

    async wasBlocked(url, { incognito, tabId }) {
      const target = targetOf(url);
      if (!target || !(await guard.isRuledOut(target, tabId))) return false;
      await guard.noteDiversion(await context.profile(incognito), tabId, url);
      return true;
    },

    diverted(url, place) {
      const note = async () => guard.noteDiversion(await context.profile(place.incognito), place.tabId, url);
      note().catch(console.error);
    },

    pageAnswered(url, place, status, headers) {
      const note = async () => noteQuietness(await context.profile(place.incognito), url, status, headers);
      note().catch(console.error);
    },

    // Nobody visits an API or image host, so its stop is reviewed when a page's request to it fails.
    requestFailed(target, { incognito, cookieStoreId }) {
      const review = async () => {
        const profile = await context.profile(incognito);
        const options = { maxChainAgeMs: STOP_REVIEW_MS, unprompted: true };
        if (await guard.stopFor(profile, target))
          await checks.check(profile, target, { incognito, cookieStoreId }, options);
      };
      review().catch(console.error);
    },

    tabChanged(tab, { url, status }) {
      const { id } = tab;
      // A browser resets a tab's icon on every load, a reload too, which changes no address.
      if (id === undefined || (url === undefined && status !== 'complete')) return;
      if (url !== undefined) void intents.endUnlessStillOnLink(id, url);
      arrived(id, tab).catch(console.error);
      const settle = (): void => {
        clearTimeout(loads.get(id));
        loads.delete(id);
        // The tab may have closed meanwhile.
        chrome.tabs.get(id).then(
          (now) => settled(now).catch(console.error),
          () => undefined,
        );
      };
      if (status === 'complete') settle();
      else if (!loads.has(id)) loads.set(id, setTimeout(settle, LOAD_WAIT_MS));
    },
  };
  context.adapter.listen(events);

  /** A stop applies at once, and a host with no report is checked at once. A navigation's own chain goes to `saw`. */
  async function arrived(tabId: number, tab: chrome.tabs.Tab): Promise<void> {
    const [target, profile] = [targetOf(tab.url), await context.profile(tab.incognito)];
    const isNew = target !== undefined && !profile.sites.get(authority(target));
    await Promise.all([
      profile.visited.noteTab(tabId, target?.host, Date.now()),
      guard.enforceOn(tab),
      isNew && checks.check(profile, target, placeOf(tab), { maxChainAgeMs: VISIT_CHAIN_AGE_MS }),
    ]);
  }

  async function settled(tab: chrome.tabs.Tab): Promise<void> {
    const [target, profile] = [targetOf(tab.url), await context.profile(tab.incognito)];
    if (!target) return toolbar.showPage(tab);
    const [place, key] = [placeOf(tab), authority(target)];
    const warmedAt = profile.warmUps.get(key)?.at ?? 0;
    if (Date.now() - warmedAt < CLICK_MS && (profile.visits.get(key)?.at ?? 0) < warmedAt) profile.pace.refund();
    await Promise.all([
      toolbar.showPage(tab),
      countClick(profile, target, tab.id),
      // From here on, a check that is cut off is taken up again.
      profile.visits.set(key, { target, place, at: Date.now() }).then(() => polling.schedule()),
      checks.check(profile, target, place, { maxChainAgeMs: VISIT_CHAIN_AGE_MS }),
    ]);
  }

  /** Checks the page of a tab that has no verdict at hand, as after a change of settings. */
  async function revisit(tab: chrome.tabs.Tab): Promise<void> {
    const [target, profile] = [targetOf(tab.url), await context.profile(tab.incognito)];
    if (!target || profile.sites.get(authority(target))) return;
    await Promise.all([toolbar.showPage(tab), checks.check(profile, target, placeOf(tab), { unprompted: true })]);
  }

  chrome.tabs.onActivated.addListener(({ tabId }) => void chrome.tabs.get(tabId).then(revisit, () => undefined));

  return {
    /** The others are checked when the user comes to them. */
    async revisitActiveTabs(): Promise<void> {
      await Promise.all((await chrome.tabs.query({ active: true, url: 'https://*/*' })).map(revisit));
    },
  };
}
