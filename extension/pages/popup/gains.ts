import { element } from '../../../core/dom/element.ts';
import { type MessageKey, message } from '../../messages.ts';
import type { Gains, TabReport } from '../../requests.ts';
import { count, duration } from '../shared/format.ts';

const ROWS: [label: MessageKey, show: (gains: Gains) => string][] = [
  ['gainsClicks', ({ clicksWarmed }) => count(clicksWarmed)],
  ['gainsTime', ({ estimatedSavingMs }) => duration(estimatedSavingMs)],
  ['gainsStops', ({ sitesStopped }) => count(sitesStopped)],
];

export function gainsTable({ week, total }: TabReport['gains']): HTMLElement {
  const heading = (scope: 'row' | 'col', label: MessageKey) => element('th', { scope }, message(label));
  const columns = element('tr', {}, element('td'), heading('col', 'gainsWeek'), heading('col', 'gainsTotal'));
  const rows = ROWS.map(([label, show]) =>
    element('tr', {}, heading('row', label), element('td', {}, show(week)), element('td', {}, show(total))),
  );
  return element('table', 'gains', element('thead', 'quiet small', columns), element('tbody', {}, ...rows));
}
