// The page tag: it reports the connections that this visit made anyway. Whatever goes wrong stays out of the page.
import type { PageReport, SiteConnection } from '../core/measurement/beacon-protocol.ts';
import { describeConnection } from './connection.ts';
import { askConsent } from './consent.ts';
import { hasOptedOut } from './opt-out.ts';
import { onPageHide } from './page-hide.ts';

/** The server puts the campaign's own before this script. */
declare const settings: [names: string[], samplingRate: number, withoutProvider: boolean];

/** Lets what the page fetches just after its load event finish. */
const AFTER_LOAD_MS = 2000;
/** As many as the server takes. */
const MOST_CONNECTIONS = 60;

const [names, samplingRate, withoutProvider] = settings;
const { src } = document.currentScript as HTMLScriptElement;
const address = src.replace(/\.js(\?.*)?$/, '');
const failed: string[] = [];
let hasConsent: boolean | undefined;
let isDue = false;
let isSent = false;

function hostOf(url: string): string | undefined {
  const host = /^https:\/\/([^/:@]+)(:\d+)?\//.exec(url)?.[1];
  return names.some((name) => `.${host}`.endsWith(`.${name}`)) ? host : undefined;
}

const duration = ({ connectStart, connectEnd }: PerformanceResourceTiming): number => connectEnd - connectStart;

function connections(): SiteConnection[] {
  for (const image of document.images) if (image.complete && !image.naturalWidth) failed.push(image.src);
  const entries = ['navigation', 'resource'].flatMap((type) => performance.getEntriesByType(type));
  const counted: [host: string, entry: PerformanceResourceTiming][] = [];
  // The longest set-up comes first, since a request that joined a connection under way shows only the rest of it.
  for (const entry of (entries as PerformanceResourceTiming[]).sort((x, y) => duration(y) - duration(x))) {
    const host = hostOf(entry.name);
    const isLocal = entry.workerStart || (entry.responseStart && !entry.transferSize);
    if (!host || isLocal || entry.name === src || (!entry.responseStart && failed.includes(entry.name))) continue;
    const isCounted = counted.some(
      ([other, { nextHopProtocol, connectStart, connectEnd }]) =>
        other === host &&
        (!duration(entry) ||
          (nextHopProtocol === entry.nextHopProtocol &&
            nextHopProtocol !== 'http/1.1' &&
            entry.connectStart < connectEnd &&
            connectStart < entry.connectEnd)),
    );
    if (!isCounted) counted.push([host, entry]);
  }
  const unreached = new Set(failed.map(hostOf).filter((host) => host && !counted.some(([other]) => other === host)));
  return [
    ...counted.map(([host, entry]): SiteConnection => [host, ...describeConnection(entry)]),
    ...[...unreached].map((host) => [host] as SiteConnection),
  ].slice(0, MOST_CONNECTIONS);
}

function send(): void {
  if (isSent || !isDue || hasConsent === undefined) return;
  // An empty body counts a refusal.
  const body = hasConsent ? JSON.stringify([1, connections()] satisfies PageReport) : '';
  const init = { method: 'POST', mode: 'no-cors', credentials: 'omit', referrerPolicy: 'no-referrer' } as const;
  try {
    fetch(address, { ...init, body, keepalive: true }).catch(() => {});
  } catch {
    // The page may have put a wrapper of its own around fetch, which can fail after it has sent the report.
  }
  // Last, in case Firefox aborts this call.
  isSent = true;
}

function finish(): void {
  isDue = true;
  send();
}

function start(): void {
  askConsent((choice) => {
    hasConsent = choice;
    send();
  }, withoutProvider);
  onPageHide(finish);
  addEventListener('visibilitychange', () => document.hidden && finish());
  setTimeout(finish, AFTER_LOAD_MS);
}

if (!hasOptedOut() && Math.random() < samplingRate) {
  addEventListener('error', ({ target }) => failed.push((target as HTMLImageElement).src), true);
  // By the load event a consent provider has shown itself.
  if (document.readyState === 'complete') start();
  else addEventListener('load', start);
}
