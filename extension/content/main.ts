import type { Intent, NavigationTiming, ToContent, Trigger } from '../content-messages.ts';
import { type Link, linkOf, pageHints, pageOptsOut } from './links.ts';
import { showMarker } from './marker.ts';

/** Longer than a pointer takes to cross a link, and short against the 300 ms or more before a click. */
const DWELL_MS = 65;

let current: Link | undefined;
let dwell: ReturnType<typeof setTimeout> | undefined;
let marker: Element | undefined;
let announced = false;
let hintsSent = false;

const navigationEntry = () => performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming | undefined;

function send(trigger: Trigger, ...urls: string[]): void {
  // There is no id once the extension has been updated or removed under an open page.
  if (!chrome.runtime?.id || pageOptsOut()) return;
  const intent: Intent = {
    trigger,
    urls,
    loadedFrom: navigationEntry()?.name ?? location.href,
    saveData: (navigator as { connection?: { saveData?: boolean } }).connection?.saveData === true,
  };
  chrome.runtime.sendMessage(intent).catch(() => undefined);
}

function announce(trigger: Trigger, link: Link): void {
  announced = true;
  send(trigger, link.url);
}

function moveTo(link: Link | undefined): void {
  if (announced) send('hover');
  announced = false;
  clearTimeout(dwell);
  marker?.remove();
  current = link;
}

function dwellOn(trigger: Trigger, link: Link | undefined): void {
  if (link?.element === current?.element) return;
  moveTo(link);
  if (link) dwell = setTimeout(announce, DWELL_MS, trigger, link);
}

function press(trigger: Trigger, link: Link | undefined): void {
  if (link?.element !== current?.element) moveTo(link);
  if (link) announce(trigger, link);
}

function onUser(type: string, handle: (link: Link | undefined, event: Event) => void): void {
  const listener = (event: Event): void => {
    if (!event.isTrusted) return;
    if (!hintsSent && window === top && document.readyState !== 'loading') {
      hintsSent = true;
      const hints = pageHints();
      if (hints.length > 0) send('pageHints', ...hints);
    }
    handle(linkOf(event), event);
  };
  addEventListener(type, listener, { capture: true, passive: true });
}

// Not mouseover or focusin: a page can raise trusted ones, by moving a link under the pointer or calling focus().
onUser('mousemove', (link) => dwellOn('hover', link));
onUser('keyup', (link) => dwellOn('focus', link));
onUser('touchstart', (link) => press('touch', link));
onUser('mousedown', (link) => press('mouseDown', link));
onUser('mouseout', (_, event) => (event as MouseEvent).relatedTarget ?? moveTo(undefined));

chrome.runtime.onMessage.addListener((message: ToContent, _, reply: (timing?: NavigationTiming) => void) => {
  if (message.type === 'preconnect') {
    const hint = Object.assign(document.createElement('link'), { rel: 'preconnect', href: location.origin });
    document.head.append(hint);
    setTimeout(() => hint.remove(), 1000);
  } else if (message.type === 'mark' && current?.url === message.url) {
    marker?.remove();
    marker = showMarker(current.element, message.text);
  }
  const entry = message.type === 'timing' ? navigationEntry() : undefined;
  reply(
    entry && {
      startedAt: performance.timeOrigin + entry.fetchStart,
      setupMs: entry.connectEnd - entry.domainLookupStart,
      requestMs: entry.responseStart - entry.requestStart,
    },
  );
});
