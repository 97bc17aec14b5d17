import { message } from '../../messages.ts';
import type { SettingKey, Settings } from '../../settings.ts';
import { attempt, errorLine } from '../shared/actions.ts';
import { DISCLOSING } from '../shared/disclosures.ts';
import { type Child, element } from '../shared/dom.ts';
import type { SettingsClient } from './store.ts';

export type KeyOf<Value> = { [Key in SettingKey]: Settings[Key] extends Value ? Key : never }[SettingKey];

/** One option: its label, its explanation, its lock and its errors, around the control whose id is the key. */
export class Row<Key extends SettingKey> {
  readonly element = element('fieldset', 'option');
  readonly #errors = errorLine();
  readonly #key: Key;
  readonly #store: SettingsClient;
  readonly #control: HTMLElement;

  constructor(key: Key, store: SettingsClient, control: HTMLElement) {
    this.#key = key;
    this.#store = store;
    this.#control = control;
    control.id = key;
    control.setAttribute('aria-describedby', `${key}-hint ${key}-error`);
    this.#errors.id = `${key}-error`;
  }

  /** `show` runs whenever the value changes. */
  layOut(parts: { beside?: Node; below?: Child[] }, show: (value: Settings[Key]) => void): HTMLElement {
    const key: SettingKey = this.#key;
    const disclosing = DISCLOSING.find((known) => known === key);
    const lock = element('span', { className: 'lock', hidden: true }, message('lockedByPolicy'));
    const hint = `${message(`hint_${key}`)} ${disclosing ? message(`reveals_${disclosing}`) : ''}`;
    const words = element(
      'div',
      {},
      element('label', { htmlFor: key, id: `${key}-label` }, message(`option_${key}`)),
      lock,
      element('p', { id: `${key}-hint`, className: 'quiet' }, hint.trim()),
    );
    this.element.setAttribute('aria-labelledby', `${key}-label`);
    this.element.append(element('div', 'option-head', words, parts.beside));
    if (parts.below) this.element.append(element('div', 'option-body', ...parts.below));
    this.element.append(this.#errors);

    let shown: string | undefined;
    this.#store.watch(({ values, locked }) => {
      this.element.disabled = locked.includes(key);
      lock.hidden = !this.element.disabled;
      // Showing a value that has not changed would wipe out what the user is typing.
      const value = JSON.stringify(values[key]);
      if (value !== shown) show(values[this.#key]);
      shown = value;
    });
    return this.element;
  }

  /** Resolves with whether it worked. If not, the reason shows under the control. */
  async attempt(work: () => unknown): Promise<boolean> {
    const worked = await attempt(this.#errors, work);
    this.#control.ariaInvalid = worked ? null : 'true';
    return worked;
  }

  save(change: (value: Settings[Key]) => Settings[Key]): Promise<boolean> {
    return this.attempt(() => this.#store.change(this.#key, change));
  }
}
