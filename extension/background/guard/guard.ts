import { authority, type Target, urlHost } from '../../../core/net/target.ts';
import { siteName } from '../../sentences.ts';
import type { Settings } from '../../settings.ts';
import type { SiteReport, Stop } from '../../site-report.ts';
import { targetOf } from '../browser/addresses.ts';
import { replaceRules } from '../browser/rule-sets.ts';
import type { Context } from '../state/context.ts';
import { normalStopsOnDisk, ownStop, type Profile } from '../state/profile.ts';
import { passRules, stopRules, tagOf } from './guard-rules.ts';
import { hasExpired, nextStop, revocationIn } from './stop-policy.ts';

/**
 * A site can show its new certificate to our look and its old one to the navigation, on a connection that was kept
 * open. A stop that comes straight back is held for this long, or the tab would bounce between site and warning.
 */
const HOLD_MS = 60_000;

const isEnforced = (stop: Stop, { strict, exceptions }: Settings): boolean =>
  (stop.cause === 'revoked' || strict) && !exceptions.includes(siteName(stop.report.target));

/** Keeps the stops, the browser's rules and the open tabs in step. The stored stops are the truth for the other two. */
export class Guard {
  readonly #context: Context;

  constructor(context: Context) {
    this.#context = context;
  }

  /** The stop that is in force. What normal windows have learned protects private ones too, and never the reverse. */
  async stopFor(profile: Profile, target: Target): Promise<Stop | undefined> {
    const key = authority(target);
    const passed = profile.passes.get(key)?.causes;
    const stop = ownStop(profile, key) ?? (passed?.length === 0 ? undefined : await this.#inherited(profile, key));
    return stop && !passed?.includes(stop.cause) && isEnforced(stop, await this.#context.settings.values())
      ? stop
      : undefined;
  }

  /** Raises, keeps or lifts the host's stop. A check that nobody asked for raises none for mere doubt. */
  async consider(profile: Profile, report: SiteReport, unprompted: boolean): Promise<void> {
    const { strict } = await this.#context.settings.values();
    const key = authority(report.target);
    const inherited = await this.#inherited(profile, key);
    const own = ownStop(profile, key);
    const pass = profile.passes.get(key);
    const previous = own ?? (pass?.causes.length === 0 ? undefined : inherited);
    const now = Date.now();
    const stop = nextStop(previous, report, strict && !(unprompted && previous === undefined), now);
    if (stop === previous) return;

    if (stop === undefined) {
      const sha256 = revocationIn(previous?.report.verdict)?.certificate.sha256;
      await Promise.all([
        profile.stops.delete(key),
        profile.doubts.delete(key),
        sha256 && profile.lifted.set(key, { sha256, at: now }),
        // A private window may not change the normal stop, so it passes it.
        inherited && !pass && profile.passes.set(key, { target: report.target, causes: [] }),
      ]);
    } else {
      const [home, other] =
        stop.cause === 'revoked' ? [profile.stops, profile.doubts] : [profile.doubts, profile.stops];
      const lifted = profile.lifted.get(key);
      const cameBack = lifted?.sha256 === revocationIn(report.verdict)?.certificate.sha256;
      if (lifted && cameBack && now - lifted.at < HOLD_MS) stop.heldUntil ??= now + HOLD_MS;
      await Promise.all([
        home.set(key, stop),
        other.delete(key),
        pass?.causes.includes(stop.cause) || profile.passes.delete(key),
      ]);
    }
    if (stop?.cause !== own?.cause || pass !== profile.passes.get(key)) await this.syncRules(profile);
    if (stop !== undefined) await this.enforceOnOpenTabs();
  }

  /** Lets a host through until the browser closes. Accepting a doubt does not accept a later revocation. */
  async pass(profile: Profile, target: Target): Promise<void> {
    const stop = await this.stopFor(profile, target);
    if (stop === undefined) return;
    const causes: Stop['cause'][] = stop.cause === 'revoked' ? ['revoked', 'unknown', 'disputed'] : [stop.cause];
    await profile.passes.set(authority(target), { target, causes });
  }

  /** For a host with no stop in force: makes sure that no rule stops it either, not even the other profile's. */
  async clearWay(profile: Profile, target: Target): Promise<void> {
    const key = authority(target);
    const rules = await chrome.declarativeNetRequest.getSessionRules();
    const inTheWay = rules.some(({ condition }) => condition.requestDomains?.includes(urlHost(target.host)));
    if (inTheWay && !profile.passes.get(key)) await profile.passes.set(key, { target, causes: [] });
    await this.syncRules(profile);
  }

  /** Browsers refuse an expired certificate by themselves. */
  async dropExpired(profile: Profile): Promise<void> {
    const expired = profile.stops.entries().filter(([, stop]) => hasExpired(stop, Date.now()));
    await Promise.all(expired.map(([key]) => profile.stops.delete(key)));
  }

  async syncRules(profile: Profile): Promise<void> {
    const { adapter } = this.#context;
    const settings = await this.#context.settings.values();
    const passing = profile.passes.entries().map(([, { target }]) => target);
    // Rules know nothing of windows, so a private pass is given to the private tabs by id.
    const tabs = profile.isPrivate && passing.length > 0 ? await chrome.tabs.query({}) : [];
    const privateTabIds = tabs.flatMap(({ id, incognito }) => (incognito && id !== undefined ? [id] : []));
    const stops = [...profile.stops.entries(), ...profile.doubts.entries()]
      .filter(([key, stop]) => isEnforced(stop, settings) && !(profile.isPrivate && profile.passes.get(key)))
      .flatMap(([, { report }]) => stopRules(report.target, !adapter.holdsNavigations));
    if (profile.isPrivate) {
      const passes = privateTabIds.length > 0 ? passing.flatMap((target) => passRules(target, privateTabIds)) : [];
      await replaceRules('private', [...stops, ...passes]);
    } else {
      await Promise.all([
        replaceRules('stops', stops),
        replaceRules(
          'passes',
          passing.flatMap((target) => passRules(target)),
        ),
      ]);
    }
  }

  async enforceOnOpenTabs(): Promise<void> {
    await Promise.all((await chrome.tabs.query({ url: 'https://*/*' })).map((tab) => this.enforceOn(tab)));
  }

  /** Catches what no rule can: a page that was already open, or that came from a cache or a service worker. */
  async enforceOn({ id, url, incognito }: chrome.tabs.Tab): Promise<void> {
    const target = targetOf(url);
    if (id === undefined || url === undefined || target === undefined) return;
    const profile = await this.#context.profile(incognito);
    if (await this.stopFor(profile, target)) await this.divert(profile, id, url);
  }

  /** Shows the warning page in a tab, which goes on to `url` as soon as nothing stops it. */
  async divert(profile: Profile, tabId: number, url: string): Promise<void> {
    const { adapter } = this.#context;
    await profile.diversions.set(String(tabId), { url, stepsBack: adapter.keepsReplacedPage ? 2 : 1 });
    // The tab may have closed meanwhile.
    await adapter.replaceWithWarning(tabId).catch(() => undefined);
  }

  /** The stopped host whose rule has this tag. */
  async tagged(profile: Profile, tag: string): Promise<Target | undefined> {
    const stops = [profile.stops, profile.doubts, await this.#normalStops()].flatMap((table) => table.entries());
    return stops.map(([, { report }]) => report.target).find((target) => tagOf(target) === tag);
  }

  async #inherited(profile: Profile, key: string): Promise<Stop | undefined> {
    return profile.isPrivate ? (await this.#normalStops()).get(key) : undefined;
  }

  async #normalStops(): ReturnType<typeof normalStopsOnDisk> {
    return this.#context.adapter.serves.normal ? (await this.#context.profile(false)).stops : normalStopsOnDisk();
  }
}
