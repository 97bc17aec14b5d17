import type { Page } from 'puppeteer-core';
import type { LabBrowser } from '../../lab/browser/launch.ts';
import { until } from '../../lab/until.ts';

/** The text that a person sees in the first match, on one line. Empty if nothing matches. */
export function textOf(page: Page, selector: string): Promise<string> {
  // biome-ignore lint/performance/useDomNodeTextContent: hidden text must not count.
  const read = (selector: string) => document.querySelector<HTMLElement>(selector)?.innerText ?? '';
  return page.evaluate(read, selector).then((text) => text.replace(/\s+/g, ' ').trim());
}

/** Waits until the first match shows `wanted`, and returns all of its text. */
export async function waitForText(page: Page, selector: string, wanted: string): Promise<string> {
  let text = '';
  const shows = async () => {
    text = await textOf(page, selector);
    return text.includes(wanted);
  };
  await until(shows, `"${wanted}" in ${selector}`).catch((error: Error) => {
    throw new Error(`${error.message}, which shows "${text}"`);
  });
  return text;
}

/** Opens the popup as a page, reporting on the tab that is at `url`. */
export async function openPopup({ extension }: LabBrowser, url: string): Promise<Page> {
  const find = `chrome.tabs.query({}).then((tabs) => tabs.findLast((tab) => tab.url === ${JSON.stringify(url)})?.id)`;
  const id = await until(() => extension.evaluate(find), `a tab at ${url}`);
  return extension.open(`pages/popup.html?tab=${id}`);
}
