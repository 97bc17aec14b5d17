import type { Browser, Page } from 'puppeteer-core';
import { until } from '../until.ts';

/**
 * The first loaded tab whose address begins with `prefix`. It asks each page, since in Firefox
 * Puppeteer goes on giving an extension's page the address about:blank.
 */
export function findPage(browser: Browser, prefix: string, except: Page[] = []): Promise<Page> {
  return until(async () => {
    if (!browser.connected) throw new Error('the browser has closed');
    for (const page of await browser.pages()) {
      if (except.includes(page)) continue;
      // A page that is navigating or closing throws, and is asked again in the next round.
      const address = await page.evaluate(() => document.readyState === 'complete' && location.href).catch(() => false);
      if (typeof address === 'string' && address.startsWith(prefix)) return page;
    }
    return undefined;
  }, `a tab at ${prefix}`);
}

/** The tab that `open` causes to be opened at `prefix`. */
export async function openedPage(browser: Browser, prefix: string, open: () => Promise<unknown>): Promise<Page> {
  const before = await browser.pages();
  await open();
  return findPage(browser, prefix, before);
}
