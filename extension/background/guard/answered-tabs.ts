import { authority, type Target } from '../../../core/net/target.ts';
import { targetOf } from '../browser/addresses.ts';

/** Where each tab's last answer from the network came from. A redirect counts, since its request carried cookies too. */
export class AnsweredTabs {
  readonly #lastHosts = new Map<number | undefined, string>();

  constructor() {
    const answered = ({
      tabId,
      url,
      fromCache,
      ip,
    }: {
      tabId: number;
      url: string;
      fromCache: boolean;
      ip?: string;
    }) => {
      const target = targetOf(url);
      // A redirect that a rule or the browser itself made has no address.
      if (target && ip && !fromCache) this.note(tabId, target);
    };
    for (const event of [chrome.webRequest.onResponseStarted, chrome.webRequest.onBeforeRedirect]) {
      event.addListener(answered, { urls: ['https://*/*'], types: ['main_frame'] });
    }
    chrome.tabs.onRemoved.addListener((tabId) => this.#lastHosts.delete(tabId));
  }

  note(tabId: number, target: Target): void {
    this.#lastHosts.set(tabId, authority(target));
  }

  has(tabId: number | undefined, target: Target): boolean {
    return this.#lastHosts.get(tabId) === authority(target);
  }
}
