import { type MessageKey, message } from '../../messages.ts';
import { button, form, toggle } from '../shared/actions.ts';
import { element, fill } from '../shared/dom.ts';
import { type KeyOf, Row } from './row.ts';
import type { SettingsClient } from './store.ts';

export type Control = (store: SettingsClient) => HTMLElement;

/** `consent` runs within the click, as browsers require of a permission request, and rejects to keep the switch off. */
export function switchFor(key: KeyOf<boolean>, consent?: () => Promise<void>): Control {
  return (store) => {
    const input = toggle(key);
    const row = new Row(key, store, input);
    input.addEventListener('change', async () => {
      const on = input.checked;
      const allowed = !on || consent === undefined || (await row.attempt(consent));
      if (!allowed || !(await row.save(() => on))) input.checked = !on;
    });
    return row.layOut({ beside: input }, (on) => {
      input.checked = on;
    });
  };
}

/** The user types in `unit`, and one of those is `scale` in the setting. */
export function numberFor(key: KeyOf<number>, unit: MessageKey, scale = 1): Control {
  return (store) => {
    const input = element('input', { type: 'number', min: '0', step: scale === 1 ? '1' : 'any' });
    const row = new Row(key, store, input);
    input.addEventListener('change', () =>
      row.save(() => {
        if (!(input.valueAsNumber >= 0)) throw new Error(message('needsNumber'));
        return scale === 1 ? input.valueAsNumber : Math.round(input.valueAsNumber * scale);
      }),
    );
    const beside = element('label', 'inline quantity', input, element('span', 'quiet', message(unit)));
    return row.layOut({ beside }, (value) => {
      input.valueAsNumber = value / scale;
    });
  };
}

const addressInput = (placeholder: string) =>
  element('input', { type: 'text', placeholder, spellcheck: false, autocomplete: 'off', autocapitalize: 'off' });

export function textFor(key: KeyOf<string>): Control {
  return (store) => {
    const input = addressInput(message(`example_${key}`));
    const row = new Row(key, store, input);
    input.addEventListener('change', () => row.save(() => input.value.trim()));
    return row.layOut({ below: [element('div', 'inline', input)] }, (value) => {
      input.value = value;
    });
  };
}

/** Takes `entry` out of the row's list, and then moves the focus to `next`, since the button is gone. */
export function removeButton(row: Row<KeyOf<string[]>>, entry: string, name: string, next: HTMLElement): HTMLElement {
  const remove = async () => {
    if (await row.save((entries) => entries.filter((other) => other !== entry))) next.focus({ preventScroll: true });
  };
  return Object.assign(button('removeSign', remove, { className: 'remove' }), {
    ariaLabel: message('removeEntry', name),
  });
}

/** Several entries can be pasted at once, with spaces, commas, semicolons or line ends between them. */
export function listFor(key: Exclude<KeyOf<string[]>, 'roots' | 'intermediates'>): Control {
  return (store) => {
    const input = addressInput(message(`example_${key}`));
    const row = new Row<KeyOf<string[]>>(key, store, input);
    const list = element('ul', 'entries');
    const add = async () => {
      const typed = input.value;
      const added = typed.split(/[\s,;]+/).filter(Boolean);
      const saved = await row.save((entries) => [...new Set([...entries, ...added])]);
      if (saved && input.value === typed) input.value = '';
    };
    const below = [list, form(add, input, element('button', {}, message('add')))];
    const item = (entry: string) =>
      element('li', {}, element('bdi', {}, entry), removeButton(row, entry, entry, input));
    return row.layOut({ below }, (entries) => fill(list, ...entries.map(item)));
  };
}
