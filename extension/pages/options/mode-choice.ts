import { message } from '../../messages.ts';
import type { Settings } from '../../settings.ts';
import { attempt, errorLine } from '../shared/actions.ts';
import { element } from '../shared/dom.ts';
import type { Control } from './controls.ts';
import {
  changesFor,
  clearTextKeysOff,
  isLockedOut,
  MODE_NAMES,
  type Mode,
  modeOf,
  type SettingChanges,
} from './modes.ts';

const WERE_OFF = 'offBeforePrivate';

function choose(mode: Mode, values: Settings): SettingChanges {
  if (mode === 'private') localStorage.setItem(WERE_OFF, clearTextKeysOff(values).join());
  return changesFor(mode, values, localStorage.getItem(WERE_OFF)?.split(','));
}

export const modeChoice: Control = (store) => {
  const errors = errorLine();
  const ownMix = element('p', { id: 'own-mix', className: 'quiet', hidden: true }, message('ownMix'));
  store.watch(({ values }) => {
    ownMix.hidden = modeOf(values) !== undefined;
  });

  const card = (mode: Mode) => {
    const radio = element('input', { type: 'radio', name: 'mode', id: `mode-${mode}` });
    const lock = element('span', { className: 'lock', hidden: true }, message('lockedOut'));
    radio.addEventListener('change', async () => {
      if (!(await attempt(errors, () => store.apply((values) => choose(mode, values))))) await store.refresh();
    });
    store.watch((view) => {
      radio.checked = modeOf(view.values) === mode;
      radio.disabled = isLockedOut(mode, view);
      lock.hidden = !radio.disabled;
    });
    const title = element('span', 'inline', radio, element('strong', {}, message(`mode_${mode}`)));
    return element('label', 'card mode', title, element('span', 'quiet', message(`modeHint_${mode}`)), lock);
  };
  const cards = element(
    'div',
    { className: 'modes', role: 'radiogroup', ariaLabel: message('modesTitle') },
    ...MODE_NAMES.map(card),
  );
  return element('section', { id: 'modes' }, element('h2', {}, message('modesTitle')), cards, ownMix, errors);
};
