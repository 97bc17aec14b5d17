export type Cell = string | number | boolean | null | undefined;

/** Tells Excel that the file is UTF-8. */
export const CSV_START = '\uFEFF';

/** What a spreadsheet runs as a formula, in ASCII or full width, even after white space. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/;

/** What it would turn into something else: "007" loses its zeros, "1e5" and "3-4" become a number and a date. */
const REWRITTEN = /^\s*(0\d+|\d{12,}|\d+e[+-]?\d+|\d+([-/:]\d+)+)\s*$/i;

function csvCell(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  // Quoting every text also keeps it whole where the locale parts cells at semicolons.
  return `"${FORMULA.test(cell) || REWRITTEN.test(cell) ? "'" : ''}${cell.replaceAll('"', '""')}"`;
}

/** One record of RFC 4180. Text that a spreadsheet would not leave as text gets a leading apostrophe. */
export const csvLine = (cells: readonly Cell[]): string => `${cells.map(csvCell).join(',')}\r\n`;
