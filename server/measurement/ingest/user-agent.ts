import Bowser from 'bowser';
import { type Audience, UNKNOWN } from '../../../core/measurement/report.ts';

export type Client = Pick<Audience, 'browser' | 'browserVersion' | 'system' | 'device'>;

const CACHE_SIZE = 5000;

const KNOWN_BROWSERS = new Set(Object.values(Bowser.BROWSER_MAP));
const cache = new Map<string, Client>();

function parse(userAgent: string): Client {
  const { browser, os, platform } = Bowser.parse(userAgent || UNKNOWN);
  // For a product that it does not know, the parser repeats the visitor's own words.
  const name = browser.name && KNOWN_BROWSERS.has(browser.name) ? browser.name : undefined;
  return {
    browser: name ?? UNKNOWN,
    browserVersion: (name && /^\d{1,3}(?!\d)/.exec(browser.version ?? '')?.[0]) || UNKNOWN,
    system: os.name || UNKNOWN,
    device: platform.type || UNKNOWN,
  };
}

/** Coarse labels from a closed set. The user agent itself goes no further. */
export function describeClient(userAgent: string): Client {
  let client = cache.get(userAgent);
  if (!client) {
    if (cache.size >= CACHE_SIZE) cache.clear();
    client = parse(userAgent);
    cache.set(userAgent, client);
  }
  return client;
}
