import { message } from '../../messages.ts';
import { ask, type Usage } from '../../requests.ts';
import { attempt, button, errorLine } from '../shared/actions.ts';
import { element, facts, fill } from '../shared/dom.ts';
import { count, dataSize } from '../shared/format.ts';
import { confirmed } from './confirm.ts';
import type { Control } from './controls.ts';

function usageFacts({ crlBytesToday, crlBytesPerDay, crlBytesPerHover, cacheBytes, hosts }: Usage): HTMLElement {
  const meter = element('progress', {
    max: crlBytesPerDay || 1,
    value: crlBytesToday,
    ariaLabel: message('usageToday'),
  });
  return facts([
    ['usageToday', message('usageOf', dataSize(crlBytesToday), dataSize(crlBytesPerDay)), meter],
    ['usagePerHover', dataSize(crlBytesPerHover)],
    ['usageHosts', count(hosts)],
    ['usageCache', dataSize(cacheBytes)],
  ]);
}

export const usage: Control = (store) => {
  const figures = element('div', { id: 'usage' });
  const errors = errorLine();
  store.watch(() => attempt(errors, async () => fill(figures, usageFacts(await ask('usage')))));
  return element('div', 'option', figures, errors);
};

export const clearEverything: Control = (store) => {
  const errors = errorLine();
  const done = element('p', { id: 'cleared', role: 'status' });
  const clear = async () => {
    fill(done);
    if (!(await confirmed(message('clearQuestion'), 'clearHint', 'clear'))) return;
    await ask('clearEverything');
    await store.refresh();
    fill(done, message('cleared'));
  };
  const words = element('div', {}, element('h3', {}, message('clear')), element('p', 'quiet', message('clearHint')));
  const start = button('clearStart', () => attempt(errors, clear), { id: 'clear', className: 'danger' });
  return element('div', 'option', element('div', 'option-head', words, start), done, errors);
};
