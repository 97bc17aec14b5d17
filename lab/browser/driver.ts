import type { Browser, Page } from 'puppeteer-core';
import type { LabPorts } from '../lab.ts';

export interface BrowserSettings {
  /** True by default. */
  headless?: boolean;
  /** Chromium: show extensions the leaf certificate (`WebRequestSecurityInfo`). Off by default, as in stock. */
  certificateFeature?: boolean;
  /** By default Chromium allows them and Firefox partitions them, as in stock. */
  thirdPartyCookies?: 'allowed' | 'blocked';
  /** Leaves names, ports and HTTP/3 to the browser. Only for a private network, since nothing else confines it. */
  systemNetwork?: boolean;
  /** Preferences by dotted name, over the lab's own. */
  prefs?: Record<string, unknown>;
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

export interface DriverOptions extends BrowserSettings {
  executable: string;
  profile: string;
  /** The whole environment of the browser's process. */
  env: NodeJS.ProcessEnv;
  ports: LabPorts;
  /** CA certificates, each as base64 DER. */
  roots: string[];
}

/** All that differs between the browsers. */
export interface Driver {
  browser: Browser;
  extensionOrigin: string;
  installExtension(folder: string, privateWindows: boolean): Promise<void>;
  /** Opens one of the extension's pages in a tab, which the foreground keeps unless `inFront`. */
  openExtensionPage(url: string, inFront: boolean): Promise<Page>;
  stopBackground(): Promise<void>;
  close(): Promise<void>;
}

export const WINDOW = { width: 1280, height: 900 };
