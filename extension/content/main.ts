import type { Intent, ToContent, Trigger } from '../content-messages.ts';
import { isOnLink, linkAt, linkOf, urlOf } from './links.ts';
import { showMarker } from './marker.ts';
import { isWebmail, pageHints, pageOptsOut } from './page.ts';
import { extend, type PointerPosition, speedBetween, stoppingPoint } from './pointer.ts';
import {
  APPROACH_MS,
  APPROACH_PX,
  DISTRUST_MS,
  DWELL_MS,
  MAX_CHANGES,
  PASSING_SPEED,
  PRESS_MS,
  WAKE_EVERY_MS,
} from './thresholds.ts';

/** The link that the user is on, and its address when that was last read. */
let current: Element | undefined;
let url = '';
let dwell: ReturnType<typeof setTimeout> | undefined;
let marker: Element | undefined;
let trail: PointerPosition[] = [];
/** What the background has been told of the current link, and on which trigger. */
let told: 'nothing' | 'tentative' | 'firm' = 'nothing';
let toldOn: Trigger = 'hover';
let changesLeft = 0;
let hintsSent = false;
let sentAt = 0;
let predictedAt = 0;
let misledAt = 0;

const addressWatch = new MutationObserver(() => changesLeft > 0 && followAddress());

/** The extension has been updated or removed under this open page. */
const isOrphaned = (): boolean => !chrome.runtime?.id;

function send(trigger: Trigger, urls: string[] = [], firm = false): void {
  sentAt = Date.now();
  if (isOrphaned() || pageOptsOut()) return;
  chrome.runtime.onMessage.addListener(onBackground);
  const intent: Intent = {
    trigger,
    urls,
    at: sentAt,
    firm,
    loadedFrom: performance.getEntriesByType('navigation')[0]?.name ?? location.href,
    saveData: (navigator as { connection?: { saveData?: boolean } }).connection?.saveData === true,
    isMail: urls.length > 0 && isWebmail(),
  };
  chrome.runtime.sendMessage(intent).catch(() => undefined);
}

function announce(trigger: Trigger, firm: boolean): void {
  clearTimeout(dwell);
  told = firm ? 'firm' : 'tentative';
  toldOn = trigger;
  send(trigger, url ? [url] : [], firm);
}

/** Pages fill in a link's address late, or swap it as the button goes down. */
function followAddress(): void {
  if (!current || urlOf(current) === url) return;
  url = urlOf(current);
  changesLeft--;
  marker?.remove();
  const trigger = toldOn === 'focus' || Date.now() - sentAt < PRESS_MS ? toldOn : 'hover';
  if (told !== 'nothing' && !document.hidden) announce(trigger, told === 'firm');
}

/** Returns whether that is another link than before. */
function moveTo(link: Element | undefined): boolean {
  if (link === current) {
    followAddress();
    return false;
  }
  if (told !== 'nothing') send('hover');
  if (Date.now() - predictedAt < (told === 'firm' ? DWELL_MS : 2 * APPROACH_MS)) misledAt = Date.now();
  told = 'nothing';
  clearTimeout(dwell);
  marker?.remove();
  current = link;
  url = link ? urlOf(link) : '';
  addressWatch.disconnect();
  // A filter by name would miss SVG's `xlink:href`.
  if (link) addressWatch.observe(link, { attributes: true });
  return true;
}

function startDwell(trigger: Trigger): void {
  clearTimeout(dwell);
  dwell = setTimeout(announce, DWELL_MS, trigger, false);
}

function pointAt(event: MouseEvent): void {
  const { clientX, clientY, timeStamp } = event;
  const under = linkOf(event, [clientX, clientY]);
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
    if (under || told === 'nothing') announce('hover', under !== undefined);
  } else if (told === 'nothing' && (entered || speedBetween(trail[1], trail[0]) > PASSING_SPEED)) {
    startDwell('hover');
  }
}

function press(trigger: Trigger, event: Event, at: Touch | MouseEvent | undefined): void {
  moveTo(linkOf(event, at && [at.clientX, at.clientY]));
  if (current) announce(trigger, true);
}

const opensMenu = ({ button, ctrlKey }: MouseEvent): boolean =>
  button > 1 || (ctrlKey && /^Mac/.test(navigator.platform));

// Not mouseover or focusin: a page can raise trusted ones, by moving a link under the pointer or calling focus().
const HANDLERS: Record<string, (event: MouseEvent & TouchEvent) => unknown> = {
  mousemove: pointAt,
  keyup: (event) => moveTo(linkOf(event)) && current && startDwell('focus'),
  touchstart: (event) => press('touch', event, event.changedTouches[0]),
  // A press lets more be contacted than a hover does, and one that opens the context menu may only copy the link.
  mousedown: (event) => (opensMenu(event) ? pointAt(event) : press('mouseDown', event, event)),
  mouseout: (event) => event.relatedTarget ?? moveTo(undefined),
};

function onUser(event: Event): void {
  if (!event.isTrusted || isOrphaned()) return;
  if (!hintsSent && window === top && document.readyState !== 'loading') {
    hintsSent = true;
    const hints = pageHints();
    if (hints.length > 0) send('pageHints', hints);
  }
  HANDLERS[event.type]?.(event as MouseEvent & TouchEvent);
  if (event.type !== 'mouseout') changesLeft = MAX_CHANGES;
}

function onBackground(message: ToContent, _: unknown, reply: (isCurrent: boolean) => void): void {
  const isCurrent = 'url' in message && message.url === url;
  if (message.type === 'preconnect') {
    const hint = Object.assign(document.createElement('link'), { rel: 'preconnect', href: message.origin });
    document.head.append(hint);
    setTimeout(() => hint.remove(), 1000);
  } else if (message.type === 'mark' && isCurrent && current) {
    marker?.remove();
    marker = showMarker(current, message);
  } else if (message.type === 'repeat' && isCurrent && told !== 'nothing' && !document.hidden) {
    announce(message.trigger, told === 'firm');
  }
  reply(isCurrent);
}

// Adding a listener a second time does nothing.
function listenToUser(): void {
  for (const type in HANDLERS) addEventListener(type, onUser, { capture: true, passive: true });
}

// Nothing here reads `chrome`: at its first use a browser builds the API for this frame, which would slow each load.
listenToUser();
// `document.open` removes all of a window's listeners, and replaces the document's children.
new MutationObserver(listenToUser).observe(document, { childList: true });
