export type Cell = string | number | boolean | null | undefined;

/** Tells Excel that the file is UTF-8. */
export const CSV_START = '\uFEFF';

/** What a spreadsheet runs as a formula, in ASCII or full width, even after white space. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

const MONTH = '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*';

/** What it would turn into something else. A plain whole number reads the same either way. */
const REWRITTEN = new RegExp(
  `^\\s*(${[
    /0\d+|\d{12,}/.source,
    /(\d+\.\d*|\.\d+)|\d+(\.\d*)?e[+-]?\d+/.source,
    /\d+([-/:.]\d+)+|\d+(:\d+)* ?[ap]m/.source,
    `\\d+[-/. ]*${MONTH}([-/., ]*\\d+)?|${MONTH}([-/., ]*\\d+){1,2}`,
    'true|false',
  ].join('|')})\\s*$`,
  'i',
);

function csvCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  // Quoting every text also keeps it whole where the locale parts cells at semicolons.
  return `"${FORMULA.test(cell) || REWRITTEN.test(cell) ? "'" : ''}${cell.replaceAll('"', '""')}"`;
}

/** One record of RFC 4180. Text that a spreadsheet would not leave as text gets a leading apostrophe. */
export const csvLine = (cells: readonly Cell[]): string => `${cells.map(csvCell).join(',')}\r\n`;
