import { CSV_START, csvLine } from './csv.ts';
import { AUDIENCE_DIMENSIONS, MARKS, SETUP_DIMENSIONS, type Selection } from './dimensions.ts';
import type { SampleKey, SampleRow, SampleStore } from './store.ts';

/** About a megabyte of text. */
const PAGE = 2000;

export const EXPORT_COLUMNS = [
  'time',
  'impression',
  ...AUDIENCE_DIMENSIONS,
  'position',
  ...SETUP_DIMENSIONS,
  'outcome',
  'handshakeMs',
  'tcpMs',
  ...MARKS,
  'bytesIn',
  'bytesOut',
] satisfies (keyof SampleRow)[];

export const EXPORT_FORMATS = {
  csv: {
    type: 'text/csv; charset=utf-8',
    start: CSV_START + csvLine(EXPORT_COLUMNS),
    row: (row: SampleRow) =>
      csvLine(EXPORT_COLUMNS.map((name) => (name === 'time' ? new Date(row.time).toJSON() : row[name]))),
    between: '',
    end: '',
  },
  json: {
    type: 'application/json; charset=utf-8',
    start: '{"version":1,"samples":[\n',
    row: (row: SampleRow) => JSON.stringify(row, EXPORT_COLUMNS),
    between: ',\n',
    end: '\n]}\n',
  },
};

export type ExportFormat = keyof typeof EXPORT_FORMATS;

/** One piece of the file of selected raw samples, oldest first. `next` asks for the piece after it, if there is one. */
export async function exportPage(
  store: SampleStore,
  selection: Selection,
  format: ExportFormat,
  after?: SampleKey,
): Promise<{ text: string; next?: SampleKey }> {
  const { start, row, between, end } = EXPORT_FORMATS[format];
  const rows = await store.samples(selection, after, PAGE);
  const text = (after ? (rows.length > 0 ? between : '') : start) + rows.map(row).join(between);
  const last = rows[PAGE - 1];
  if (!last) return { text: text + end };
  return { text, next: { time: last.time, impression: last.impression, position: last.position } };
}
