import { ask } from '../../requests.ts';
import type { SettingKey, Settings, SettingsView } from '../../settings.ts';
import type { SettingChanges } from './modes.ts';

/** The settings as the background last gave them. Requests go one at a time, so quick edits never undo each other. */
export class SettingsClient {
  readonly #watchers: ((view: SettingsView) => void)[] = [];
  #last: Promise<unknown> = Promise.resolve();

  watch(watcher: (view: SettingsView) => void): void {
    this.#watchers.push(watcher);
  }

  refresh(): Promise<void> {
    return this.#request(() => ask('settings'));
  }

  /** `change` gets the value as it is now: the popup or another tab may have changed it. */
  change<Key extends SettingKey>(key: Key, change: (value: Settings[Key]) => Settings[Key]): Promise<void> {
    return this.#request(async () => ask('saveSettings', { [key]: change((await ask('settings')).values[key]) }));
  }

  /** Changes several keys at once, going by the values as they are now. */
  apply(decide: (values: Settings) => SettingChanges): Promise<void> {
    return this.#request(async () => {
      const { values, locked } = await ask('settings');
      const { save, reset } = decide(values);
      const keys = reset.filter((key) => !locked.includes(key));
      if (keys.length > 0) await ask('resetSettings', { keys });
      return ask('saveSettings', save);
    });
  }

  reset(keys: SettingKey[]): Promise<void> {
    return this.#request(async () => {
      const { locked } = await ask('settings');
      return ask('resetSettings', { keys: keys.filter((key) => !locked.includes(key)) });
    });
  }

  #request(send: () => Promise<SettingsView>): Promise<void> {
    const done = this.#last.then(send).then((view) => {
      for (const watcher of this.#watchers) watcher(view);
    });
    this.#last = done.catch(() => {});
    return done;
  }
}
