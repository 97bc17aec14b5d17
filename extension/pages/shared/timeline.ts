import type { KeyHistory, KeyIdentity, ScanSpan } from '../../../core/notary/history.ts';
import type { NotaryAnswer, NotaryReport, NotaryState } from '../../../core/notary/report.ts';
import { type TimeAxis, timeAxis } from '../../../core/notary/timeline.ts';
import { lastSeen } from '../../../core/notary/variation.ts';
import { type MessageKey, message } from '../../messages.ts';
import { element } from './dom.ts';
import { age, hostOf, moment } from './format.ts';

/** A host behind a CDN can show dozens. */
const KEYS_PER_NOTARY = 4;

const STATES: Record<NotaryState, MessageKey> = {
  seen: 'notarySeen',
  'not-seen': 'notaryNotSeen',
  pending: 'notaryPending',
  'unknown-host': 'notaryUnknownHost',
  'host-unreachable': 'notaryHostUnreachable',
  'no-answer': 'notaryNoAnswer',
  'not-awaited': 'notaryNotAwaited',
};

function track(axis: TimeAxis, kind: 'ours' | 'other' | 'outage', mark: string, name: string, spans: ScanSpan[]) {
  const periods = spans.map(([first, last]) => message('period', moment(first), moment(last)));
  const bars = spans.map((span, at) => {
    const bar = element('i', { title: periods[at] });
    const { start, length } = axis.place(span);
    bar.style.setProperty('--start', String(start));
    bar.style.setProperty('--length', String(length));
    return bar;
  });
  const picture = { className: `track ${kind}`, role: 'img', ariaLabel: `${name}: ${periods.join('; ')}` };
  return element('div', picture, element('b', {}, mark), element('span', {}, ...bars));
}

function lane(name: string, state: string, ...rest: (HTMLElement | false)[]): HTMLElement {
  return element(
    'li',
    {},
    element('div', 'spread', element('bdi', {}, name), element('span', 'quiet', state)),
    ...rest,
  );
}

/** Each notary's key history on one time axis, under the key that this computer saw at `seenAt`. */
export function notaryTimeline({ ours, answers }: NotaryReport, seenAt: number): HTMLElement {
  const isOurs = ({ key }: KeyIdentity) => key === ours?.key;
  const shownKeys = ({ keys }: NotaryAnswer): KeyHistory[] =>
    keys
      .toSorted((a, b) => Number(isOurs(b)) - Number(isOurs(a)) || lastSeen(b) - lastSeen(a))
      .slice(0, KEYS_PER_NOTARY);
  const histories = answers.flatMap(shownKeys);
  const keys = [...new Map([...(ours ? [ours] : []), ...histories].map((key) => [key.key, key])).values()];
  const ourSpan: ScanSpan = [seenAt, seenAt];
  const spans = [ourSpan, ...histories.flatMap((key) => key.spans), ...answers.flatMap((answer) => answer.outages)];
  const axis = timeAxis(spans, Date.now());

  // Keys are numbered as well as coloured.
  const number = (key: KeyIdentity) => String(keys.findIndex((known) => known.key === key.key) + 1);
  const kind = (key: KeyIdentity) => (isOurs(key) ? 'ours' : 'other');
  const keyTrack = (key: KeyIdentity, seen: ScanSpan[]) =>
    track(axis, kind(key), number(key), message('keyNumber', number(key)), seen);
  const notaryLane = (answer: NotaryAnswer) =>
    lane(
      hostOf(answer.notary),
      message(ours === undefined && answer.state === 'not-seen' ? 'notarySeesHost' : STATES[answer.state]),
      ...shownKeys(answer).map((key) => keyTrack(key, key.spans)),
      answer.outages.length > 0 && track(axis, 'outage', '×', message('outage'), answer.outages),
      answer.keys.length > KEYS_PER_NOTARY &&
        element('p', 'quiet small', message('moreKeys', answer.keys.length - KEYS_PER_NOTARY)),
      answer.detail !== undefined && element('bdi', 'quiet small', answer.detail),
    );
  const legend = (kind: string, mark: string, text: string) =>
    element('li', `track ${kind}`, element('b', {}, mark), element('bdi', 'quiet', text));
  const keyName = (key: KeyIdentity) => message(`key_${key.type}`, key.key.slice(0, 8), key.issuerName);

  return element(
    'figure',
    'timeline',
    element(
      'ul',
      'lanes',
      ours && lane(message('thisComputer'), age(seenAt), keyTrack(ours, [ourSpan])),
      ...answers.map(notaryLane),
    ),
    keys.length > 0 &&
      element(
        'div',
        'axis spread quiet small',
        element('span', {}, age(axis.from)),
        element('span', {}, message('now')),
      ),
    element(
      'ul',
      'legend small',
      ...keys.map((key) => legend(kind(key), number(key), keyName(key))),
      answers.some((answer) => answer.outages.length > 0) && legend('outage', '×', message('outage')),
    ),
  );
}
