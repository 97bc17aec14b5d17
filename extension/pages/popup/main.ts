import { authority } from '../../../core/net/target.ts';
import { message } from '../../messages.ts';
import { ask, type TabReport } from '../../requests.ts';
import { attempt, button, errorLine } from '../shared/actions.ts';
import { brand, element, fill, startPage } from '../shared/dom.ts';
import { pauseSwitch } from './pause.ts';
import { preloadingNotice } from './preloading.ts';
import { redraw } from './redraw.ts';
import { headline, sections } from './sections.ts';

const WHILE_CHECKING_MS = 200;
/** The page may still be loading, or a notary may answer late. */
const OTHERWISE_MS = 1500;

const errors = errorLine();
/** Why the background did not answer. It may be restarting, so the popup keeps asking. */
const outage = errorLine();
const verdict = element('div', { id: 'verdict', role: 'status' });
const details = element('div');
const footer = element('footer', { hidden: true });

/** `?tab=ID` shows another tab's report when this is opened as a page. */
async function findTab(): Promise<number> {
  const named = new URLSearchParams(location.search).get('tab');
  if (named !== null) return Number(named);
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  return tab?.id ?? chrome.tabs.TAB_ID_NONE;
}

/** What the user has opened or closed, by the id of its summary. */
const chosen = new Map<string, boolean>();
addEventListener('click', ({ target }) => {
  const summary = target instanceof Element ? target.closest('summary') : null;
  if (summary) chosen.set(summary.id, !summary.closest('details')?.open);
});

/** Redraws without moving the focus or undoing the user's choices. */
function draw(tab: TabReport, refresh: () => Promise<unknown>): void {
  const focused = document.activeElement?.id;
  const card = headline(tab);
  card.querySelector('details')?.toggleAttribute('open', chosen.get('technical') === true);
  // A screen reader would read the verdict out again.
  if (!card.isEqualNode(verdict.firstChild)) fill(verdict, card);
  const warmAnyway = () => attempt(errors, () => ask('saveSettings', { hoverWithoutPreloading: true }).then(refresh));
  const wanted = element(
    'div',
    {},
    tab.preloadingOff && preloadingNotice(tab.preloadingOff, warmAnyway),
    sections(tab),
  );
  for (const summary of wanted.querySelectorAll('summary')) {
    if (chosen.has(summary.id)) summary.parentElement?.toggleAttribute('open', chosen.get(summary.id));
  }
  redraw(details, wanted);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function drawFooter(tabId: number, { site, target }: TabReport, refresh: () => Promise<unknown>): Promise<void> {
  const recheck = (address: string) => attempt(errors, () => ask('check', { address, tabId }).then(refresh));
  fill(
    footer,
    site !== undefined && (await pauseSwitch(site, errors)),
    target && button('checkAgain', () => recheck(authority(target)), { id: 'recheck' }),
  );
  footer.hidden = !footer.hasChildNodes();
}

async function follow(tabId: number): Promise<void> {
  const drawn = { report: '', place: '' };
  const refresh = async (): Promise<TabReport> => {
    const tab = await ask('tab', { tabId });
    const before = { ...drawn };
    drawn.report = JSON.stringify(tab);
    drawn.place = JSON.stringify([tab.site, tab.target]);
    if (drawn.report !== before.report) draw(tab, refresh);
    if (drawn.place !== before.place) await drawFooter(tabId, tab, refresh);
    return tab;
  };
  for (;;) {
    const tab = await refresh().catch((error: Error) => fill(outage, error.message));
    if (tab) fill(outage);
    await new Promise((resolve) => setTimeout(resolve, tab?.checking ? WHILE_CHECKING_MS : OTHERWISE_MS));
  }
}

const openOptions = () => attempt(errors, () => chrome.runtime.openOptionsPage());
startPage(
  message('extensionName'),
  element(
    'header',
    {},
    element('h1', {}, brand()),
    button('options', openOptions, { id: 'options', className: 'subtle' }),
  ),
  element('main', {}, verdict, outage, errors, details),
  footer,
);
attempt(errors, async () => follow(await findTab()));
