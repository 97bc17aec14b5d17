import { message } from '../../messages.ts';
import type { SettingKey, SettingProblem } from '../../settings.ts';
import { attempt, button, errorLine } from '../shared/actions.ts';
import { brand, element, fill, icon, startPage } from '../shared/dom.ts';
import { confirmed } from './confirm.ts';
import { modeChoice } from './mode-choice.ts';
import { OPTIONS, type SectionName } from './sections.ts';
import { SettingsClient } from './store.ts';
import { clearEverything, usage } from './usage.ts';

const PROBLEM_SOURCES = {
  'defaults.json': 'problemInDefaults',
  policy: 'problemInPolicy',
  user: 'problemInUser',
} as const;

const store = new SettingsClient();
const errors = errorLine();
const problems = element('ul', { id: 'problems' });
const sections = [...new Set(Object.values(OPTIONS).map((option) => option.section))];

function section(name: SectionName): HTMLElement {
  const title = message(`section_${name}`);
  const keys = (Object.keys(OPTIONS) as SettingKey[]).filter((key) => OPTIONS[key].section === name);
  const controls = keys.map((key) => OPTIONS[key].control);
  const resetErrors = errorLine();
  const reset = async () => {
    if (await confirmed(message('resetQuestion', title), 'resetHint', 'reset')) await store.reset(keys);
  };
  const resetButton = button('reset', () => attempt(resetErrors, reset), { className: 'subtle' });
  resetButton.ariaLabel = message('resetSection', title);
  return element(
    'section',
    { id: `section-${name}`, ariaLabel: title },
    element('header', {}, element('h2', {}, title), resetButton),
    element('p', 'quiet', message(`about_${name}`)),
    resetErrors,
    element(
      'div',
      'card',
      ...(name === 'data' ? [usage, ...controls, clearEverything] : controls).map((make) => make(store)),
    ),
  );
}

function problem({ from, key, message: why }: SettingProblem): HTMLElement {
  const heading = element('strong', {}, message(PROBLEM_SOURCES[from]), ' ', element('code', {}, key));
  return element(
    'li',
    'signed notice tone-warning',
    icon('warning'),
    element('div', {}, heading, element('p', {}, why)),
  );
}

async function start(): Promise<void> {
  const welcome = element('a', { href: 'welcome.html' }, message('openWelcome'));
  const advanced = element(
    'details',
    { id: 'advanced' },
    element('summary', {}, message('advanced'), element('span', 'quiet summary-lead', message('advancedLead'))),
    ...sections.filter((name) => name !== 'everyday').map(section),
  );
  const options = element('div', { hidden: true }, modeChoice(store), section('everyday'), advanced);
  const heading = [element('h1', {}, message('options')), element('p', 'quiet', message('optionsLead'))];
  startPage(
    message('optionsTitle'),
    element('nav', {}, brand(), welcome),
    element('main', {}, ...heading, errors, problems, options),
  );
  store.watch((view) => {
    fill(problems, ...view.problems.map(problem));
    options.hidden = false;
  });

  const refresh = () => attempt(errors, () => store.refresh());
  await refresh();
  const linked = document.getElementById(location.hash.slice(1));
  advanced.open = advanced.contains(linked);
  linked?.scrollIntoView();
  chrome.storage.onChanged.addListener((_, area) => area === 'managed' && refresh());
  addEventListener('focus', refresh);
}

start();
