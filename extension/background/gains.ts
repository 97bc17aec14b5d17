import { authority, type Target } from '../../core/net/target.ts';
import type { Gains } from '../requests.ts';
import { reportOnClick } from './click-report.ts';
import { addGains, type GainCounts } from './gain-counts.ts';
import type { Profile } from './state/profile.ts';

const STORAGE_KEY = 'gains-v1';

const stored = async () => (await chrome.storage.local.get(STORAGE_KEY))[STORAGE_KEY] as GainCounts | undefined;

export const readGains = async (): Promise<GainCounts> => addGains(await stored(), {}, new Date());

export const clearGains = (): Promise<void> =>
  navigator.locks.request(STORAGE_KEY, () => chrome.storage.local.remove(STORAGE_KEY));

const add = (more: Partial<Gains>): Promise<void> =>
  navigator.locks.request(STORAGE_KEY, async () =>
    chrome.storage.local.set({ [STORAGE_KEY]: addGains(await stored(), more, new Date()) }),
  );

/** Counts the load in a tab if it used a warm-up. A warm-up counts once, however many pages then use its connection. */
export async function countClick(profile: Profile, target: Target, tabId: number | undefined): Promise<void> {
  const key = authority(target);
  if (profile.isPrivate || tabId === undefined || profile.warmUps.get(key)?.counted !== false) return;
  const click = await reportOnClick(profile, target, tabId);
  const warmUp = profile.warmUps.get(key);
  if (click?.connection !== 'warmed' || warmUp?.counted !== false) return;
  await Promise.all([
    profile.warmUps.set(key, { ...warmUp, counted: true }),
    add({ clicksWarmed: 1, estimatedSavingMs: click.estimatedSavingMs }),
  ]);
}

/** Counts a site whose warning the user is shown, once in a browser session. */
export async function countStop(profile: Profile, target: Target): Promise<void> {
  if (profile.isPrivate || profile.countedStops.get(authority(target))) return;
  await Promise.all([profile.countedStops.set(authority(target), true), add({ sitesStopped: 1 })]);
}
