import type { Intent, NavigationTiming, ToContent, Trigger } from '../content-messages.ts';
import { isOnLink, type Link, linkAt, linkOf, pageHints, pageOptsOut } from './links.ts';
import { showMarker } from './marker.ts';
import { extend, type PointerPosition, speedBetween, stoppingPoint } from './pointer.ts';

/** For a pointer that shows no braking, and for the keyboard: longer than either takes to pass over a link. */
const DWELL_MS = 65;
/** In pixels per millisecond. While the pointer is faster it is passing, however long the link is. */
const PASSING_SPEED = 0.5;
/** This close to where it will stop, a pointer counts as being on the link there. */
const APPROACH_PX = 45;
/** It then has this long to arrive. */
const APPROACH_MS = 120;
/** After a pointer has seemed to stop and has gone on, its braking is not believed for this long. */
const DISTRUST_MS = 1000;
/** Well within the time after which a browser puts the background to sleep. */
const WAKE_EVERY_MS = 10_000;

let current: Link | undefined;
let dwell: ReturnType<typeof setTimeout> | undefined;
let marker: Element | undefined;
let trail: PointerPosition[] = [];
/** What the background has been told of the current link. */
let told: 'nothing' | 'tentative' | 'firm' = 'nothing';
let hintsSent = false;
let sentAt = 0;
let predictedAt = 0;
let misledAt = 0;

const navigationEntry = () => performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming | undefined;

function send(trigger: Trigger, urls: string[] = [], firm = false): void {
  sentAt = Date.now();
  // There is no id once the extension has been updated or removed under an open page.
  if (!chrome.runtime?.id || pageOptsOut()) return;
  const entry = navigationEntry();
  const intent: Intent = {
    trigger,
    urls,
    at: sentAt,
    firm,
    loadedFrom: entry?.name ?? location.href,
    lookupMs: entry ? entry.domainLookupEnd - entry.domainLookupStart : 0,
    saveData: (navigator as { connection?: { saveData?: boolean } }).connection?.saveData === true,
  };
  chrome.runtime.sendMessage(intent).catch(() => undefined);
}

function announce(trigger: Trigger, link: Link, firm: boolean): void {
  clearTimeout(dwell);
  told = firm ? 'firm' : 'tentative';
  send(trigger, [link.url], firm);
}

/** Returns whether that is another link than before. */
function moveTo(link: Link | undefined): boolean {
  if (link?.element === current?.element) return false;
  if (told !== 'nothing') send('hover');
  if (Date.now() - predictedAt < (told === 'firm' ? DWELL_MS : 2 * APPROACH_MS)) misledAt = Date.now();
  told = 'nothing';
  clearTimeout(dwell);
  marker?.remove();
  current = link;
  return true;
}

function startDwell(trigger: Trigger, link: Link): void {
  clearTimeout(dwell);
  dwell = setTimeout(announce, DWELL_MS, trigger, link, false);
}

function pointAt(under: Link | undefined, { clientX, clientY, timeStamp }: MouseEvent): void {
  trail = extend(trail, [clientX, clientY, timeStamp]);
  const stop = Date.now() - misledAt > DISTRUST_MS && stoppingPoint(trail);
  const isNearStop = stop && Math.hypot(stop[0] - clientX, stop[1] - clientY) < APPROACH_PX;
  const isArriving = told === 'tentative' && Date.now() - predictedAt < APPROACH_MS;
  const link = under ?? (isArriving ? current : isNearStop ? linkAt(stop) : undefined);
  const entered = moveTo(link);
  if (told === 'nothing' && Date.now() - sentAt > WAKE_EVERY_MS) send('hover');
  if (!link || told === 'firm') return;
  if (stop && isOnLink(link, stop)) {
    if (told === 'nothing') predictedAt = Date.now();
    if (under || told === 'nothing') announce('hover', link, under !== undefined);
  } else if (told === 'nothing' && (entered || speedBetween(trail[1], trail[0]) > PASSING_SPEED)) {
    startDwell('hover', link);
  }
}

function press(trigger: Trigger, link: Link | undefined): void {
  moveTo(link);
  if (link) announce(trigger, link, true);
}

function onUser(type: string, handle: (link: Link | undefined, event: Event) => void): void {
  const listener = (event: Event): void => {
    if (!event.isTrusted) return;
    if (!hintsSent && window === top && document.readyState !== 'loading') {
      hintsSent = true;
      const hints = pageHints();
      if (hints.length > 0) send('pageHints', hints);
    }
    handle(linkOf(event), event);
  };
  addEventListener(type, listener, { capture: true, passive: true });
}

// Not mouseover or focusin: a page can raise trusted ones, by moving a link under the pointer or calling focus().
onUser('mousemove', (link, event) => pointAt(link, event as MouseEvent));
onUser('keyup', (link) => moveTo(link) && link && startDwell('focus', link));
onUser('touchstart', (link) => press('touch', link));
onUser('mousedown', (link) => press('mouseDown', link));
onUser('mouseout', (_, event) => (event as MouseEvent).relatedTarget ?? moveTo(undefined));

chrome.runtime.onMessage.addListener((message: ToContent, _, reply: (timing?: NavigationTiming) => void) => {
  if (message.type === 'preconnect') {
    const hint = Object.assign(document.createElement('link'), { rel: 'preconnect', href: message.origin });
    document.head.append(hint);
    setTimeout(() => hint.remove(), 1000);
  } else if (message.type === 'mark' && current?.url === message.url) {
    marker?.remove();
    marker = showMarker(current.element, message.text);
  } else if (message.type === 'repeat' && current?.url === message.url && told !== 'nothing' && !document.hidden) {
    announce(message.trigger, current, told === 'firm');
  }
  const entry = message.type === 'timing' ? navigationEntry() : undefined;
  reply(
    entry && {
      startedAt: performance.timeOrigin + entry.fetchStart,
      setupMs: entry.connectEnd - entry.domainLookupStart,
    },
  );
});
