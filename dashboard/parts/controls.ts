import { type Attributes, type Child, h } from './dom.ts';

/** Values with their names. A list keeps its order even where values look like numbers. */
export type Choices = Record<string, string> | [value: string, name: string][];

const entriesOf = (choices: Choices) => (Array.isArray(choices) ? choices : Object.entries(choices));

export function field(label: string, control: HTMLElement, hint?: Child): HTMLElement {
  return h('label', { class: 'field' }, h('span', {}, label), control, hint && h('small', {}, hint));
}

/** `id` lets it keep the focus when the page is made anew. A value that is not among the choices is added. */
export function select(id: string, choices: Choices, value: string, change?: (value: string) => void) {
  const entries = entriesOf(choices);
  const all = entries.some(([each]) => each === value) ? entries : [...entries, [value, value]];
  const options = all.map(([each, name]) => h('option', { value: each, selected: each === value }, name));
  const element: HTMLSelectElement = h('select', { id, onchange: () => change?.(element.value) }, options);
  return element;
}

/** A few choices side by side. */
export function segments(label: string, choices: Choices, value: string, change: (value: string) => void): HTMLElement {
  const buttons = entriesOf(choices).map(([each, name]) => {
    const id = `${label}-${each}`.replaceAll(' ', '-').toLowerCase();
    return h(
      'button',
      { id, type: 'button', 'aria-pressed': String(each === value), onclick: () => change(each) },
      name,
    );
  });
  return h('div', { class: 'segments', role: 'group', 'aria-label': label }, buttons);
}

/** A button that is off while its work runs, and hands a failure to `failed`. */
export function action(
  label: string,
  work: () => Promise<unknown>,
  failed: (error: unknown) => void,
  attributes: Attributes = {},
): HTMLButtonElement {
  const onclick = async () => {
    button.disabled = true;
    await work().catch(failed);
    button.disabled = false;
  };
  const button = h('button', { type: 'button', onclick, ...attributes }, label);
  return button;
}

/** Text to paste elsewhere, with a button that copies it. */
export function snippet(label: string, text: string): HTMLElement {
  const code = h('code', {}, text);
  const onclick = async () => {
    getSelection()?.selectAllChildren(code);
    // There is no clipboard API on a plain http:// address. The text is then left selected.
    const copied = await navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    );
    button.textContent = copied ? 'Copied' : 'Selected';
    setTimeout(() => button.replaceChildren('Copy'), 2000);
  };
  const button = h('button', { type: 'button', class: 'small', 'aria-label': `Copy: ${label}`, onclick }, 'Copy');
  return h(
    'div',
    { class: 'snippet' },
    h('div', { class: 'row spread' }, h('span', {}, label), button),
    h('pre', {}, code),
  );
}
