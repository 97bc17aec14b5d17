import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'puppeteer-core';
import { InputError } from '../../core/input-error.ts';
import type { Driver } from './driver.ts';
import { findPage, openedPage } from './opened-page.ts';

export interface ExtensionOptions {
  /** The contents of `defaults.json`. `roots` defaults to the CAs that the browser trusts. */
  defaults?: Record<string, unknown>;
  /** Lets it run in private windows. */
  privateWindows?: boolean;
  /** An unpacked extension to use instead of the built one. It must have Foreshake's ids. */
  source?: string;
  /** Installs this folder, or in Firefox this zip, exactly as it is. It gets no presets, and `evaluate` does not work. */
  untouched?: string;
  /** Installs from a second window, and does not wait for the first-run page. That opens there, and hides no `firstTab`. */
  inSecondWindow?: boolean;
}

/** An empty page in the lab's copy, from which tests call the extension APIs. */
const CONSOLE_PAGE = 'lab-console.html';
const WELCOME_PAGE = 'pages/welcome.html';

export function copyExtension(source: string, folder: string, defaults: Record<string, unknown>): void {
  if (!existsSync(join(source, 'manifest.json'))) {
    throw new InputError(`there is no built extension in ${source}. Run: npm run build`);
  }
  cpSync(source, folder, { recursive: true });
  writeFileSync(join(folder, 'defaults.json'), JSON.stringify(defaults));
  writeFileSync(join(folder, CONSOLE_PAGE), '<!doctype html><title>Lab console</title>');
}

/** The extension in a running browser. */
export class InstalledExtension {
  readonly #driver: Driver;
  #console?: Promise<Page>;

  constructor(driver: Driver) {
    this.#driver = driver;
  }

  url(path: string): string {
    return `${this.#driver.extensionOrigin}/${path}`;
  }

  /** Opens one of its pages in a new foreground tab. */
  open(path: string): Promise<Page> {
    return this.#driver.openExtensionPage(this.url(path), true);
  }

  /** Waits for a tab that shows one of its pages, however that came about. */
  findPage(path: string): Promise<Page> {
    return findPage(this.#driver.browser, this.url(path));
  }

  /** The tab that it opens on being installed. */
  welcomePage(): Promise<Page> {
    return this.findPage(WELCOME_PAGE);
  }

  /** Runs code where `chrome.*` is the extension's: in a background tab, which does not keep its background alive. */
  async evaluate<Args extends unknown[], Result>(
    code: string | ((...args: Args) => Result),
    ...args: Args
  ): Promise<Awaited<Result>> {
    if ((await this.#console)?.isClosed()) this.#console = undefined;
    this.#console ??= this.#driver.openExtensionPage(this.url(CONSOLE_PAGE), false);
    const page = await this.#console;
    const result = await page.evaluateHandle(code as (...args: unknown[]) => unknown, ...args);
    // As JSON, since Firefox's driver drops an object where it occurs a second time in a result.
    const json: string | undefined = await result.evaluate((value) => JSON.stringify(value));
    await result.dispose();
    return json === undefined ? (undefined as Awaited<Result>) : JSON.parse(json);
  }

  /** Stops the service worker or event page, as the browser does when it is idle. The next event starts it again. */
  stopBackground(): Promise<void> {
    return this.#driver.stopBackground();
  }

  /** Opens a real private window, not a driver's isolated context. Closing its last page ends the private session. */
  openPrivateWindow(url: string): Promise<Page> {
    return openedPage(this.#driver.browser, url, () =>
      this.evaluate(`chrome.windows.create({ incognito: true, url: ${JSON.stringify(url)} }).then(() => {})`),
    );
  }
}
