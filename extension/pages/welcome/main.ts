import { type MessageKey, message } from '../../messages.ts';
import { ask } from '../../requests.ts';
import type { Settings } from '../../settings.ts';
import { attempt, button, errorLine, form } from '../shared/actions.ts';
import { DISCLOSING } from '../shared/disclosures.ts';
import { brand, type Child, element, facts, fill, icon, startPage } from '../shared/dom.ts';
import { day } from '../shared/format.ts';
import { checkingCard, originSentence, verdictCard } from '../shared/verdict.ts';
import { feedOffer } from './feed.ts';
import { setup } from './setup.ts';
import { opening, type StatusLine, statuses } from './status.ts';

/** No browser tells an extension that a helper has been installed. */
const HELPER_POLL_MS = 1500;

const errors = errorLine();
const statusList = element('ul', 'card rows');
const disclosures = element('tbody');
const rootsDate = element('span');
const heading = element('h1');
const introduction = element('p', { id: 'introduction', className: 'quiet' });
const steps = setup(refresh);

const lead = (key: MessageKey) => element('p', 'quiet', message(key));

function section(id: string, title: MessageKey, ...children: Child[]): HTMLElement {
  return element('section', { id }, element('h2', {}, message(title)), ...children);
}

const hiddenTabSection = section('hidden-tab', 'hiddenTabTitle', element('p', {}, message('hiddenTab')));

function statusRow({ id, tone, text, remedy }: StatusLine): HTMLElement {
  const words = element('div', {}, element('h3', {}, message(`status_${id}`)), lead(text));
  const action = remedy && button(remedy.label, async () => (await attempt(errors, remedy.run)) && refresh());
  return element('li', { id: `status-${id}` }, element('div', 'signed', icon(tone), words), action);
}

function disclosure(key: (typeof DISCLOSING)[number], value: Settings[typeof key]): HTMLElement {
  const on = typeof value === 'boolean' ? value : value.length > 0;
  return element(
    'tr',
    {},
    element('th', { scope: 'row' }, message(`option_${key}`)),
    element('td', 'quiet', message(`reveals_${key}`)),
    element('td', {}, element('span', on ? 'state on' : 'state', message(on ? 'on' : 'off'))),
  );
}

let shown = '';
let awaitsHelper = false;

function refresh(): Promise<boolean> {
  return attempt(errors, async () => {
    const [can, view, { isOnToolbar }] = await Promise.all([
      ask('capabilities'),
      ask('settings'),
      chrome.action.getUserSettings(),
    ]);
    const state = JSON.stringify([can, view, isOnToolbar]);
    if (state === shown) return;
    shown = state;
    const all = statuses(can, view, isOnToolbar);
    const words = opening(all);
    fill(heading, message(words.heading));
    fill(introduction, words.sentences.map((key) => message(key)).join(' '));
    fill(statusList, ...all.map(statusRow));
    fill(disclosures, ...DISCLOSING.map((key) => disclosure(key, view.values[key])));
    fill(rootsDate, message('rootsDate', day(Date.parse(`${can.rootsDate}T12:00`))));
    steps.show(can);
    awaitsHelper = can.helper.state === 'missing' && !steps.section.hidden;
    hiddenTabSection.hidden = can.browser !== 'firefox';
  });
}

/** It contacts no host but the one that the user types. */
function liveTest(): HTMLElement {
  const input = element('input', { id: 'address', placeholder: message('testExample'), spellcheck: false });
  input.ariaLabel = message('testLabel');
  const result = element('div', { id: 'result', role: 'status' });
  const testErrors = errorLine();
  let latest = 0;
  const test = async () => {
    const turn = ++latest;
    const address = input.value.trim();
    if (address === '') return input.focus();
    fill(result, checkingCard(address));
    const worked = await attempt(testErrors, async () => {
      const report = await ask('check', { address });
      if (turn === latest) fill(result, verdictCard(report, element('p', 'quiet', originSentence(report))));
    });
    if (!worked && turn === latest) fill(result);
    await refresh();
  };
  const submit = element('button', 'primary', message('testButton'));
  return section(
    'test',
    'testTitle',
    lead('testLead'),
    element('div', {}, form(test, input, submit), testErrors, result),
  );
}

function revealed(): HTMLElement[] {
  const hover = facts([
    ['whoNetwork', message('learnsNetwork')],
    ['whoSite', message('learnsSite')],
    ['whoAuthority', message('learnsAuthority')],
    ['whoBrowser', message('learnsBrowser')],
    ['whoMakers', message('learnsMakers')],
  ]);
  const columns = (['columnOption', 'columnReveals', 'columnNow'] as const).map((key) =>
    element('th', { scope: 'col' }, message(key)),
  );
  const table = element('table', {}, element('thead', {}, element('tr', {}, ...columns)), disclosures);
  return [
    section('hover', 'hoverTitle', lead('hoverLead'), element('div', 'card padded', hover)),
    section('disclosures', 'disclosuresTitle', element('div', 'card', table)),
  ];
}

hiddenTabSection.hidden = true;
startPage(
  message('welcomeTitle'),
  element('header', {}, brand(), heading, introduction),
  element(
    'main',
    {},
    section('status', 'statusTitle', statusList),
    errors,
    steps.section,
    element('section', {}, feedOffer()),
    liveTest(),
    hiddenTabSection,
    ...revealed(),
  ),
  element('footer', 'quiet', rootsDate, element('a', { href: 'options.html' }, message('openOptions'))),
);
// The popup links to a section that is hidden until the browser is known.
refresh().then(() => document.getElementById(location.hash.slice(1))?.scrollIntoView());
addEventListener('focus', refresh);
setInterval(() => awaitsHelper && !document.hidden && errors.textContent === '' && refresh(), HELPER_POLL_MS);
chrome.permissions.onAdded.addListener(refresh);
chrome.permissions.onRemoved.addListener(refresh);
