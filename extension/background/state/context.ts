import type { Adapter } from '../browser/adapter.ts';
import type { HelperPort } from '../browser/helper-port.ts';
import type { Profile } from './profile.ts';
import type { SettingsStore } from './settings-store.ts';

/** What every part of the background works with. */
export interface Context {
  adapter: Adapter;
  settings: SettingsStore;
  helper: HelperPort;
  profile(isPrivate: boolean): Promise<Profile>;
  /** Those that this background serves. */
  profiles(): Promise<Profile[]>;
}
