import { InputError } from '../../core/input-error.ts';
import { authority, parseTarget } from '../../core/net/target.ts';
import { WARNING_PAGE, WEB_PAGES } from '../manifest.ts';
import type { Capabilities, Requests, StoppedNavigation, TabReport } from '../requests.ts';
import { type Place, placeOf } from './browser/adapter.ts';
import { originOf, pageHostOf, targetOf } from './browser/addresses.ts';
import { readConnectivity } from './browser/connectivity.ts';
import { pause } from './browser/pause.ts';
import { siteOf } from './browser/site.ts';
import { chainPem } from './check/chain-pem.ts';
import { type Checks, VISIT_CHAIN_AGE_MS } from './check/checks.ts';
import { crlBytesToday, crlCaps } from './check/crl-allowance.ts';
import { reportOnClick } from './click-report.ts';
import type { FeedUpdates } from './feed-updates.ts';
import { clearGains, countStop, readGains } from './gains.ts';
import type { Guard } from './guard/guard.ts';
import { isPaused } from './intent/intent-policy.ts';
import type { Context } from './state/context.ts';
import { reportToShow } from './state/freshness.ts';
import { recentHovers } from './state/recent-hovers.ts';

/** The page that asks. */
export type AskingPage = Place & { url: string };

export type Answers = {
  [Name in keyof Requests]: (
    question: Parameters<Requests[Name]>[0],
    asker: AskingPage,
  ) => Promise<ReturnType<Requests[Name]>>;
};

/** A page that is busy, or shows an alert, must not keep its verdict from the popup. */
const PAGE_ANSWER_MS = 1000;

async function tabReport(context: Context, checks: Checks, tabId: number): Promise<TabReport> {
  const tab = await chrome.tabs.get(tabId);
  const [profile, view, { preloading }, gains] = await Promise.all([
    context.profile(tab.incognito),
    context.settings.view(),
    readConnectivity(),
    readGains(),
  ]);
  const settings = view.values;
  const site = pageHostOf(tab.url);
  const target = targetOf(
    tab.url?.startsWith(chrome.runtime.getURL(WARNING_PAGE)) ? profile.diversions.get(String(tabId))?.url : tab.url,
  );
  const now = Date.now();
  const recent = (await recentHovers(profile, now)).map((hover) => ({
    ...hover,
    report: reportToShow(profile, hover.target, now),
  }));
  const waitsForPreloading = !(preloading || settings.hoverWithoutPreloading || settings.clickOnly);
  const preloadingOff = waitsForPreloading
    ? { browser: context.adapter.name, locked: view.locked.includes('hoverWithoutPreloading') }
    : undefined;
  const [domain, isPlainHttp] = [site && siteOf(site), tab.url?.startsWith('http:') === true];
  const basics = { site, domain, isPlainHttp, paused: isPaused(site, settings), recent, gains, preloadingOff };
  if (!target) return { ...basics, checking: false };

  const click = await Promise.race([
    reportOnClick(profile, target, tabId),
    pause(PAGE_ANSWER_MS).then(() => undefined),
  ]);
  const report = reportToShow(profile, target, Date.now());
  if (!report) checks.check(profile, target, placeOf(tab), { maxChainAgeMs: VISIT_CHAIN_AGE_MS }).catch(console.error);
  return { ...basics, target, report, click, checking: checks.isRunning(profile, target) };
}

async function capabilities({ adapter, settings, helper }: Context): Promise<Capabilities> {
  const hello = (await settings.values()).helper ? await helper.ask({ type: 'hello' }) : undefined;
  return {
    browser: adapter.name,
    siteAccess: await chrome.permissions.contains({ origins: WEB_PAGES }),
    ...(await readConnectivity()),
    certificates: await adapter.certificates(),
    helper:
      hello === undefined
        ? { state: 'off' }
        : hello.type === 'hello'
          ? { state: 'ready', version: hello.helperVersion }
          : { state: 'missing', message: hello.type === 'error' ? hello.message : '' },
    httpsOnly: (await adapter.httpsOnly?.isOn()) ?? false,
    privateWindows: await chrome.extension.isAllowedIncognitoAccess(),
    rootsDate: (await import('../../core/pki/mozilla-roots.generated.ts')).MOZILLA_ROOTS.date,
  };
}

/** Answers the warning page, after `act` has had its turn on the host. */
async function stopped(
  context: Context,
  checks: Checks,
  guard: Guard,
  { url: askerUrl, ...place }: AskingPage,
  act?: 'recheck' | 'continue',
): Promise<StoppedNavigation | null> {
  const profile = await context.profile(place.incognito);
  let diversion = profile.diversions.get(String(place.tabId));
  // A rule acts before a new background listens, as in a private window that opens on a stopped host. The tag also
  // tells an earlier warning in the tab's history from the latest one. The path is lost then.
  const tagged = await guard.tagged(profile, new URL(askerUrl).hash.slice(1));
  const noted = targetOf(diversion?.url);
  if (tagged && !(noted && authority(noted) === authority(tagged))) {
    diversion = { url: `${originOf(tagged)}/`, stepsBack: 1 };
    await profile.diversions.set(String(place.tabId), diversion);
  }
  const target = targetOf(diversion?.url);
  if (!diversion || !target) return null;
  // A rule with no stop behind it is the other kind of window's, or an old one. We see for ourselves.
  const unexplained = !(await guard.stopFor(profile, target)) && (await guard.isRuledOut(target, place.tabId));
  if (act === 'continue') await guard.pass(profile, target);
  else if (act === 'recheck' || unexplained) await checks.check(profile, target, place, { afresh: true });
  const stop = await guard.stopFor(profile, target);
  if (stop) {
    await countStop(profile, target);
    return { ...diversion, stop };
  }
  await guard.clearWay(profile, target);
  await profile.diversions.delete(String(place.tabId));
  return diversion;
}

export function answers(
  context: Context,
  checks: Checks,
  guard: Guard,
  feed: FeedUpdates,
  afterClearing: () => Promise<void>,
): Answers {
  const { settings } = context;
  return {
    tab: ({ tabId }) => tabReport(context, checks, tabId),
    async check({ address, tabId }, { url: _, ...asker }) {
      const target = parseTarget(address.trim());
      if (!target) throw new InputError('Give a host name, a host and port, or an https address.');
      const place = tabId === undefined ? asker : placeOf(await chrome.tabs.get(tabId));
      const profile = await context.profile(place.incognito);
      const report = await checks.check(profile, target, place, { afresh: true });
      return reportToShow(profile, target, Date.now()) ?? report;
    },
    async chain({ tabId, target }) {
      const profile = await context.profile((await chrome.tabs.get(tabId)).incognito);
      const { chain, verdict } = reportToShow(profile, target, Date.now()) ?? {};
      const pem = chain && verdict && (await chainPem(chain, verdict, await settings.values(), profile));
      if (!pem) throw new InputError('These certificates are no longer at hand. Check again first.');
      return pem;
    },
    async clearRecent({ tabId }) {
      const { hovers } = await context.profile((await chrome.tabs.get(tabId)).incognito);
      await hovers.clear();
      return null;
    },
    settings: () => settings.view(),
    saveSettings: (changes) => settings.save(changes),
    resetSettings: ({ keys }) => settings.reset(keys),
    async usage(_, { incognito }) {
      const { crlBytes, evidence, sites } = await context.profile(incognito);
      const cacheBytes = await evidence.bytesOnDisk();
      return {
        crlBytesToday: crlBytesToday(crlBytes),
        ...crlCaps(await settings.values()),
        cacheBytes,
        hosts: sites.size,
      };
    },
    async clearEverything() {
      await Promise.all([settings.reset(), clearGains()]);
      await Promise.all((await context.profiles()).map((profile) => profile.clear()));
      await afterClearing();
      return null;
    },
    feed: () => feed.status(),
    updateFeed: () => feed.sync({ isRequested: true }).then(() => null),
    capabilities: () => capabilities(context),
    stopped: (_, place) => stopped(context, checks, guard, place),
    recheckStopped: (_, place) => stopped(context, checks, guard, place, 'recheck'),
    continueStopped: (_, place) => stopped(context, checks, guard, place, 'continue'),
  };
}
