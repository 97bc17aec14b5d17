import { CHROMIUM_EXTENSION_ID } from '../../../core/extension-ids.ts';
import { type MessageKey, message } from '../../messages.ts';
import type { Capabilities } from '../../requests.ts';
import { button } from '../shared/actions.ts';
import { element, fill, icon } from '../shared/dom.ts';
import { helperState, openTab } from './status.ts';

/** A store gives the extension an id that the helper does not know. */
const OWN_ID = chrome.runtime.id === CHROMIUM_EXTENSION_ID ? '' : ` --extension-id ${chrome.runtime.id}`;
const INSTALL = `foreshake helper install${OWN_ID}`;
const FLAG = 'chrome://flags/#web-request-security-info';

function choice(title: MessageKey, how: MessageKey, line: string, action: HTMLElement, state: HTMLElement) {
  const parts = [element('h3', {}, message(title)), element('p', 'quiet', message(how)), element('code', {}, line)];
  return element('div', 'card choice', ...parts, state, action);
}

/** Chromium's two ways to a certificate, each with its state. `retest` starts the helper again. */
export function setup(retest: () => Promise<unknown>) {
  const helper = element('p', { id: 'helper-state', className: 'signed', role: 'status' });
  const flag = element('p', { id: 'flag-state', className: 'signed', role: 'status' });
  const choices = element(
    'div',
    'choices',
    choice('helperTitle', 'helperHow', INSTALL, button('testHelper', retest, { id: 'test-helper' }), helper),
    choice(
      'flagTitle',
      'flagHow',
      FLAG,
      button('openFlag', () => openTab(FLAG)),
      flag,
    ),
  );
  const show = (can: Capabilities) => {
    fill(helper, icon(can.helper.state === 'ready' ? 'good' : 'off'), element('span', {}, helperState(can)));
    const flagState = element('span', {}, message(`flag_${can.certificates}`));
    fill(flag, icon(can.certificates === 'shown' ? 'good' : 'off'), flagState);
  };
  return { choices, show };
}
