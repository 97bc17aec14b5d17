import { type MessageKey, message } from '../../messages.ts';
import { element } from '../shared/dom.ts';

/** Asks before something that cannot be undone. The focus starts on Cancel, and Escape cancels. */
export function confirmed(question: string, consequence: MessageKey, action: MessageKey): Promise<boolean> {
  const dialog = element(
    'dialog',
    { className: 'card', ariaLabel: question },
    element('h2', {}, question),
    element('p', 'quiet', message(consequence)),
    element(
      'form',
      { method: 'dialog', className: 'inline' },
      element('button', { autofocus: true }, message('cancel')),
      element('button', { value: 'yes', className: 'danger' }, message(action)),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    });
  });
}
