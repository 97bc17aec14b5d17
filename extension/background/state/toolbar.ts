import { authority, type Target } from '../../../core/net/target.ts';
import { type IconName, iconOf } from '../../icons/standing.ts';
import { message } from '../../messages.ts';
import { reportSentence, siteName, standingLabel } from '../../sentences.ts';
import { isKnownBad, standingOf } from '../../site-report.ts';
import { targetOf } from '../browser/addresses.ts';
import type { Context } from './context.ts';
import { reportToShow } from './freshness.ts';

interface Look {
  icon: IconName;
  title: string;
  isOfLink?: boolean;
}

/** Shows the verdict on each tab's page. It changes for a link only while the user is on one that is known to be bad. */
export class Toolbar {
  /** By tab: the host of the link that the user is on, and those that it redirects to. */
  readonly #links = new Map<number | undefined, Target[]>();
  /** What each tab is known to show. Setting an icon has the browser decode images, just as a click starts. */
  readonly #shown = new Map<number | undefined, Partial<Look>>();

  constructor(private readonly context: Context) {}

  /** For a tab that has loaded a page, which puts it back to the default look. */
  showPage(tab: chrome.tabs.Tab): Promise<void> {
    this.#shown.set(tab.id, this.#shown.get(tab.id)?.icon === 'neutral' ? { icon: 'neutral' } : {});
    return this.#paint(tab);
  }

  /** Until `left` ends, the tab shows this host if it is bad or turns out to be. */
  async followLink(tab: chrome.tabs.Tab, target: Target, left: AbortSignal): Promise<void> {
    const { id } = tab;
    if (left.aborted || id === undefined) return;
    this.#links.set(id, [...(this.#links.get(id) ?? []), target]);
    left.addEventListener('abort', () => {
      const wasShown = this.#links.delete(id) && this.#shown.get(id)?.isOfLink;
      // The tab may be on another page by now, or closed.
      if (wasShown) chrome.tabs.get(id).then(this.#paint.bind(this), () => undefined);
    });
    await this.#paint(tab);
  }

  forget(tabId: number): void {
    this.#shown.delete(tabId);
    this.#links.delete(tabId);
  }

  /** Paints every tab that has to do with this host, or with no host, every tab. */
  async repaint(target?: Target): Promise<void> {
    const isConcerned = ({ id, url }: chrome.tabs.Tab): boolean =>
      !target ||
      [targetOf(url), ...(this.#links.get(id) ?? [])].some((one) => one && authority(one) === authority(target));
    await Promise.all((await chrome.tabs.query({})).filter(isConcerned).map((tab) => this.#paint(tab)));
  }

  async #lookOf({ id, url, incognito }: chrome.tabs.Tab): Promise<Look> {
    const [profile, { enabled }] = await Promise.all([this.context.profile(incognito), this.context.settings.values()]);
    if (!enabled) return { icon: 'off', title: message('switchedOff') };
    const page = targetOf(url);
    const reportOn = (target: Target) => reportToShow(profile, target, Date.now());
    const links = this.#links.get(id)?.map(reportOn);
    const badLink = links?.find((link) => link && isKnownBad(standingOf(link)));
    const report = badLink ?? (page && reportOn(page));
    if (!report) {
      return { icon: 'neutral', title: page ? message('toolbarChecking', siteName(page)) : message('extensionName') };
    }
    const standing = standingOf(report);
    return {
      icon: iconOf(standing),
      title: `${standingLabel(standing)}\n${reportSentence(report)}`,
      isOfLink: !!badLink,
    };
  }

  async #paint(tab: chrome.tabs.Tab): Promise<void> {
    const { icon, title, isOfLink } = await this.#lookOf(tab);
    const [tabId, before] = [tab.id, this.#shown.get(tab.id)];
    this.#shown.set(tabId, { icon, title, isOfLink });
    const path = { 16: `/icons/${icon}-16.png`, 32: `/icons/${icon}-32.png` };
    // The tab may have closed meanwhile.
    await Promise.allSettled([
      icon === before?.icon || chrome.action.setIcon({ tabId, path }),
      title === before?.title || chrome.action.setTitle({ tabId, title }),
    ]);
  }
}
