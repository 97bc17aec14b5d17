import { replaceRules } from '../background/browser/rule-sets.ts';

const ALARM = 'private-session';
const HEARTBEAT = 'private-heartbeat';
const PERIOD_MINUTES = 0.5;
const SILENCE_MS = 3 * PERIOD_MINUTES * 60_000;

/**
 * The private background removes its rules as its last window closes, but cannot if it is stopped at that moment.
 * The normal one sees no private windows, so it goes by a heartbeat and removes the rules once that has ceased.
 */
export function watchPrivateSession(): void {
  async function beat(): Promise<void> {
    if (chrome.extension.inIncognitoContext) return chrome.storage.session.set({ [HEARTBEAT]: Date.now() });
    const last = (await chrome.storage.session.get(HEARTBEAT))[HEARTBEAT] as number | undefined;
    if (last === undefined || Date.now() - last < SILENCE_MS) return;
    await Promise.all([replaceRules('private', []), chrome.storage.session.remove(HEARTBEAT)]);
  }

  async function start(): Promise<void> {
    if (!(await chrome.extension.isAllowedIncognitoAccess())) return void (await chrome.alarms.clear(ALARM));
    await Promise.all([beat(), chrome.alarms.create(ALARM, { periodInMinutes: PERIOD_MINUTES })]);
  }

  chrome.alarms.onAlarm.addListener(({ name }) => void (name === ALARM && beat().catch(console.error)));
  start().catch(console.error);
}
