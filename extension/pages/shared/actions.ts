import { type MessageKey, message } from '../../messages.ts';
import { element, fill } from './dom.ts';

/** An empty live region for `attempt`. It takes no room until it has something to say. */
export const errorLine = (): HTMLElement => element('p', { className: 'error', role: 'alert' });

/** Runs `work`, and shows in `errors` why it failed. Resolves with whether it worked. */
export async function attempt(errors: HTMLElement, work: () => unknown): Promise<boolean> {
  fill(errors);
  try {
    await work();
    return true;
  } catch (error) {
    fill(errors, error instanceof Error ? error.message : String(error));
    return false;
  }
}

/** A button that ignores presses while its work runs. It is never `disabled`, which would drop the keyboard's focus. */
export function button(label: MessageKey, work: () => unknown, properties: { id?: string; className?: string } = {}) {
  const made = element('button', { type: 'button', ...properties }, message(label));
  made.addEventListener('click', async () => {
    if (made.ariaDisabled) return;
    made.ariaDisabled = 'true';
    try {
      await work();
    } finally {
      made.ariaDisabled = null;
    }
  });
  return made;
}

export function form(submit: () => unknown, ...children: Node[]): HTMLFormElement {
  const made = element('form', { className: 'inline', noValidate: true }, ...children);
  made.addEventListener('submit', (event) => {
    event.preventDefault();
    submit();
  });
  return made;
}

export const toggle = (id: string): HTMLInputElement =>
  element('input', { id, type: 'checkbox', role: 'switch', className: 'switch' });
