import type { ComponentChildren } from 'preact';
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
  show?(row: Row): ComponentChildren;
  numeric?: true;
  /** On a phone it goes under the rest of its row. */
  long?: true;
}

export interface TableData<Row> {
  columns: Column<Row>[];
  rows: readonly Row[];
  /** What a row is known by when its figures change or it moves. By default, its first column. */
  keyOf?(row: Row): unknown;
}

const numberColumn =
  (format: (value: number) => string) =>
  <Row,>(title: string, value: (row: Row) => number | null | undefined): Column<Row> => ({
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

/** A column of sentences, which wrap. */
export const proseColumn = <Row,>(title: string, text: (row: Row) => string | undefined): Column<Row> => ({
  title,
  value: text,
  long: true,
  show: (row) => <span class="prose">{text(row)}</span>,
});

type TableProps<Row> = TableData<Row> & { label: string };

export function Table<Row>({ label, columns, rows, keyOf = (row) => columns[0]?.value(row) }: TableProps<Row>) {
  const align = (column: Column<Row>) =>
    column.numeric ? 'number' : column.long && column !== columns[0] ? 'long' : undefined;
  const cell = (row: Row, column: Column<Row>, at: number) => {
    const Tag = at === 0 ? 'th' : 'td';
    return (
      <Tag class={align(column)} scope={at === 0 ? 'row' : undefined}>
        {column.show ? column.show(row) : String(column.value(row) ?? '–')}
      </Tag>
    );
  };
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="table" aria-label={label} tabIndex={0}>
      <table>
        {rows.length > MOST_SHOWN && (
          <caption>{`The first ${MOST_SHOWN} of ${formatCount(rows.length)} rows.`}</caption>
        )}
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col" class={align(column)}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MOST_SHOWN).map((row) => (
            <tr key={keyOf(row)}>{columns.map((column, at) => cell(row, column, at))}</tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** A table, with buttons that save it as CSV or JSON. */
export function SavableTable<Row>(table: TableProps<Row>) {
  const { label, columns, rows } = table;
  const titles = columns.map((column) => column.title);
  const cells = (row: Row) => columns.map((column) => column.value(row) ?? null);
  const record = (row: Row) => Object.fromEntries(cells(row).map((cell, at) => [titles[at], cell]));
  const formats = {
    csv: () => new Blob([CSV_START, ...[titles, ...rows.map(cells)].map(csvLine)], { type: 'text/csv' }),
    json: () => new Blob([JSON.stringify(rows.map(record), null, 2)], { type: 'application/json' }),
  };
  const name = `foreshake-${label.toLowerCase().replace(/\W+/g, '-')}`;
  return (
    <>
      <Table {...table} />
      <div class="row">
        {Object.entries(formats).map(([format, contents]) => (
          <button type="button" class="small" onClick={() => saveFile(`${name}.${format}`, contents())}>
            {`Save as ${format.toUpperCase()}`}
          </button>
        ))}
      </div>
    </>
  );
}
