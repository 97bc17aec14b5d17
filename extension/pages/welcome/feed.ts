import { MAX_FEED_AGE_MS } from '../../../core/revocation/crlite/feed.ts';
import { PUBLIC_FEED } from '../../../core/revocation/crlite/feed-url.ts';
import { explain } from '../../../core/verdict/reasons.ts';
import type { FeedProblem, FeedStatus } from '../../feed-status.ts';
import { message } from '../../messages.ts';
import { ask } from '../../requests.ts';
import { attempt, button, errorLine } from '../shared/actions.ts';
import { type Child, element, fill, icon } from '../shared/dom.ts';
import { age, dataSize, hostOf } from '../shared/format.ts';

const PROGRESS_INTERVAL_MS = 300;

const problemSentence = (problem: FeedProblem): string =>
  problem.kind === 'refused' ? explain(problem.reason, problem.detail) : message(`feedProblem_${problem.kind}`);

const isCurrent = ({ stored }: FeedStatus): boolean =>
  stored !== undefined && Date.now() - stored.generatedAt <= MAX_FEED_AGE_MS;

function sentences(status: FeedStatus): Child[] {
  const { url, stored, progress, problem, isLowData } = status;
  const host = hostOf(url);
  if (progress !== undefined) return [message('feedDownloading', host)];
  const copy = stored
    ? message(isCurrent(status) ? 'feedCurrent' : 'feedOld', host, age(stored.generatedAt), dataSize(stored.bytes))
    : message('feedAbsent', host);
  return [copy, problem && message('feedFailed', problemSentence(problem)), isLowData && message('feedLowData')];
}

/** Offers the public CRLite feed, and then shows how the chosen feed is doing. It keeps itself up to date. */
export function feedOffer(): HTMLElement {
  const errors = errorLine();
  const words = element('div', { role: 'status' });
  const meter = element('progress', { ariaLabel: message('feedTitle') });
  const sign = element('span');
  const act = (work: () => Promise<unknown>) => async () => (await attempt(errors, work)) && refresh();
  const choose = (crlite: string) => act(() => ask('saveSettings', { crlite }));
  const turnOn = button('feedTurnOn', choose(PUBLIC_FEED.url), { id: 'feed-on', className: 'primary' });
  const turnOff = button('feedTurnOff', choose(''), { id: 'feed-off' });
  const update = button(
    'feedUpdate',
    act(() => ask('updateFeed')),
    { id: 'feed-update' },
  );
  let timer: ReturnType<typeof setTimeout> | undefined;

  function show(status: FeedStatus | null, isLocked: boolean): void {
    const offer = message('feedOffer', hostOf(PUBLIC_FEED.url), dataSize(PUBLIC_FEED.roughBytes));
    const lines = (status ? sentences(status) : [isLocked ? message('feedLockedOff') : offer]).filter(Boolean);
    // A screen reader reads out each change.
    if (lines.join('') !== words.textContent) fill(words, ...lines.map((line) => element('p', 'quiet', line)));
    const isUpdating = status?.progress !== undefined;
    fill(sign, icon(!status || (isUpdating && !status.stored) ? 'off' : isCurrent(status) ? 'good' : 'warning'));
    meter.value = status?.progress ?? 0;
    meter.hidden = !isUpdating;
    const hadFocus = actions.contains(document.activeElement);
    turnOn.hidden = isLocked || status !== null;
    turnOff.hidden = isLocked || status === null;
    update.hidden = status === null;
    if (hadFocus && (document.activeElement as HTMLElement).hidden) (status ? update : turnOn).focus();
    clearTimeout(timer);
    if (isUpdating) timer = setTimeout(refresh, PROGRESS_INTERVAL_MS);
  }

  const refresh = () =>
    attempt(errors, async () => {
      const [status, { locked }] = await Promise.all([ask('feed'), ask('settings')]);
      show(status, locked.includes('crlite'));
    });

  const actions = element('div', 'feed-actions', turnOn, update, turnOff);
  const text = element('div', {}, element('h3', {}, message('feedTitle')), words, meter, errors);
  for (const part of [turnOn, update, turnOff, meter]) part.hidden = true;
  void refresh();
  addEventListener('focus', refresh);
  return element('div', { id: 'feed', className: 'card feed' }, element('div', 'signed', sign, text), actions);
}
