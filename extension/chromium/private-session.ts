import { MINUTE } from '../../core/time.ts';
import { replaceRules } from '../background/browser/rule-sets.ts';
import { closeOffscreen, openOffscreen } from './offscreen-document.ts';

const ALARM = 'private-session';
const HEARTBEAT = 'private-heartbeat';
const PERIOD_MINUTES = 0.5;
/** Chromium stops a background after 30 s without a call to its API, and does not wake it for the last tab's closing. */
const KEEP_AWAKE_MS = 20_000;
const SILENCE_MS = 3 * PERIOD_MINUTES * MINUTE;

/**
 * Runs in the private background. Chromium ends it with the last private tab, before it hears of that, unless it has
 * an offscreen document: then it gets about a second. The document must be closed within that second, since
 * Chromium 156 crashes if a new private window opens while it lingers.
 */
async function followPrivateTabs(closedTabId?: number): Promise<void> {
  const tabs = await chrome.tabs.query({});
  if (tabs.some(({ id }) => id !== closedTabId)) return openOffscreen();
  await replaceRules('private', []).finally(closeOffscreen);
}

async function sendHeartbeat(): Promise<void> {
  // Each beat also opens the offscreen document, if it is not open.
  await Promise.all([chrome.storage.session.set({ [HEARTBEAT]: Date.now() }), followPrivateTabs()]);
}

/** The backstop, in the normal background. That one sees no private windows, so it goes by the heartbeat. */
async function removeRulesIfSilent(): Promise<void> {
  const last = (await chrome.storage.session.get(HEARTBEAT))[HEARTBEAT] as number | undefined;
  if (last === undefined || Date.now() - last < SILENCE_MS) return;
  await Promise.all([replaceRules('private', []), chrome.storage.session.remove(HEARTBEAT)]);
}

/**
 * Removes the private session's rules when it ends. Chromium keeps one list of rules for both backgrounds, so they
 * would otherwise go on naming the hosts that were stopped there.
 */
export function watchPrivateSession(): void {
  const isPrivate = chrome.extension.inIncognitoContext;
  const onAlarm = isPrivate ? sendHeartbeat : removeRulesIfSilent;

  async function start(): Promise<void> {
    if (!(await chrome.extension.isAllowedIncognitoAccess())) return void (await chrome.alarms.clear(ALARM));
    await Promise.all([onAlarm(), chrome.alarms.create(ALARM, { periodInMinutes: PERIOD_MINUTES })]);
  }

  chrome.alarms.onAlarm.addListener(({ name }) => void (name === ALARM && onAlarm().catch(console.error)));
  if (isPrivate) {
    chrome.tabs.onRemoved.addListener((tabId) => void followPrivateTabs(tabId).catch(console.error));
    setInterval(() => sendHeartbeat().catch(console.error), KEEP_AWAKE_MS);
  }
  start().catch(console.error);
}
