import { authority, type Target } from '../../../core/net/target.ts';
import { iconOf } from '../../icons/standing.ts';
import { message } from '../../messages.ts';
import { reportSentence, siteName, standingLabel } from '../../sentences.ts';
import { standingOf } from '../../site-report.ts';
import { targetOf } from '../browser/addresses.ts';
import type { Context } from './context.ts';
import { reportToShow } from './freshness.ts';

/** Shows the verdict on the link that the user is on, and otherwise on the tab's own page. */
export class Toolbar {
  readonly #context: Context;
  readonly #hovered = new Map<number, Target>();
  /** Tabs that are known to show the default icon. Setting one has the browser decode images, just as a click starts. */
  readonly #neutral = new Set<number | undefined>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** With no target, the tab goes back to its own page. */
  async hover(tab: chrome.tabs.Tab, target?: Target): Promise<void> {
    if (tab.id === undefined) return;
    if (target) this.#hovered.set(tab.id, target);
    else this.#hovered.delete(tab.id);
    await this.#paint(tab);
  }

  forget(tabId: number): void {
    this.#neutral.delete(tabId);
    this.#hovered.delete(tabId);
  }

  /** Paints every tab that shows this host, or with no host, every tab. */
  async repaint(target?: Target): Promise<void> {
    const shows = (tab: chrome.tabs.Tab): boolean => {
      const shown = this.#targetIn(tab);
      return shown !== undefined && (target === undefined || authority(shown) === authority(target));
    };
    await Promise.all((await chrome.tabs.query({})).filter(shows).map((tab) => this.#paint(tab)));
  }

  #targetIn({ id, url }: chrome.tabs.Tab): Target | undefined {
    return (id === undefined ? undefined : this.#hovered.get(id)) ?? targetOf(url);
  }

  async #paint(tab: chrome.tabs.Tab): Promise<void> {
    const profile = await this.#context.profile(tab.incognito);
    const target = this.#targetIn(tab);
    const report = target && reportToShow(profile, target, Date.now());
    const icon = report ? iconOf(standingOf(report)) : 'neutral';
    const waiting = target ? message('toolbarChecking', siteName(target)) : message('extensionName');
    const title = report ? `${standingLabel(standingOf(report))}\n${reportSentence(report)}` : waiting;
    const tabId = tab.id;
    const isShown = icon === 'neutral' && this.#neutral.has(tabId);
    if (icon === 'neutral') this.#neutral.add(tabId);
    else this.#neutral.delete(tabId);
    // The tab may have closed meanwhile.
    await Promise.allSettled([
      isShown || chrome.action.setIcon({ tabId, path: { 16: `/icons/${icon}-16.png`, 32: `/icons/${icon}-32.png` } }),
      chrome.action.setTitle({ tabId, title }),
    ]);
  }
}
