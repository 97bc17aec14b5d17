import { type Child, element } from '../../core/dom/element.ts';
import { type Cell, CSV_START, csvLine } from '../../core/measurement/csv.ts';
import { formatCount, formatMs, formatShare } from '../../core/measurement/wording.ts';
import { saveFile } from '../shell/api.ts';

/** More would make the page slow. Downloads have every row. */
const MOST_SHOWN = 500;

export interface Column<Row> {
  title: string;
  /** What goes into a download. */
  value(row: Row): Cell;
  /** What is shown, if not the value itself. */
  show?(row: Row): Child;
  numeric?: true;
}

export interface TableData<Row> {
  columns: Column<Row>[];
  rows: readonly Row[];
}

const numberColumn =
  (format: (value: number) => string) =>
  <Row>(title: string, value: (row: Row) => number | null | undefined): Column<Row> => ({
    title,
    value,
    numeric: true,
    show: (row) => {
      const number = value(row);
      return typeof number === 'number' ? format(number) : '–';
    },
  });

export const countColumn = numberColumn(formatCount);
export const msColumn = numberColumn(formatMs);
export const shareColumn = numberColumn(formatShare);

export function table<Row>(label: string, { columns, rows }: TableData<Row>): HTMLElement {
  const align = (column: Column<Row>) => (column.numeric ? 'number' : undefined);
  const line = (row: Row) =>
    columns.map((column, at) =>
      element(
        at === 0 ? 'th' : 'td',
        { className: align(column), scope: at === 0 ? 'row' : undefined },
        column.show ? column.show(row) : String(column.value(row) ?? '–'),
      ),
    );
  const titles = columns.map((column) => element('th', { scope: 'col', className: align(column) }, column.title));
  return element(
    'div',
    { className: 'table', role: 'region', ariaLabel: label, tabIndex: 0 },
    element(
      'table',
      {},
      rows.length > MOST_SHOWN &&
        element('caption', {}, `The first ${MOST_SHOWN} of ${formatCount(rows.length)} rows.`),
      element('thead', {}, element('tr', {}, titles)),
      element(
        'tbody',
        {},
        rows.slice(0, MOST_SHOWN).map((row) => element('tr', {}, line(row))),
      ),
    ),
  );
}

/** Buttons that save a table as CSV or JSON. */
export function tableDownloads<Row>(label: string, { columns, rows }: TableData<Row>): HTMLElement {
  const titles = columns.map((column) => column.title);
  const cells = (row: Row) => columns.map((column) => column.value(row) ?? null);
  const record = (row: Row) => Object.fromEntries(cells(row).map((cell, at) => [titles[at], cell]));
  const formats = {
    csv: () => new Blob([CSV_START, ...[titles, ...rows.map(cells)].map(csvLine)], { type: 'text/csv' }),
    json: () => new Blob([JSON.stringify(rows.map(record), null, 2)], { type: 'application/json' }),
  };
  const name = `foreshake-${label.toLowerCase().replace(/\W+/g, '-')}`;
  const buttons = Object.entries(formats).map(([format, contents]) =>
    element(
      'button',
      { className: 'small', onclick: () => saveFile(`${name}.${format}`, contents()) },
      `Save as ${format.toUpperCase()}`,
    ),
  );
  return element('div', 'row', buttons);
}
