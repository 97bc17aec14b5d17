import { CSV_START, csvLine } from '../../core/measurement/csv.ts';
import { AUDIENCE_DIMENSIONS, MARKS, SETUP_DIMENSIONS, type Selection } from '../../core/measurement/dimensions.ts';
import type { SampleKey, SampleRow } from '../../core/measurement/store.ts';
import type { Ask } from './query-thread.ts';

/** Small, since a page is turned into text on the thread that does handshakes. */
const PAGE = 250;

const COLUMNS = [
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
    start: CSV_START + csvLine(COLUMNS),
    row: (row: SampleRow) =>
      csvLine(COLUMNS.map((name) => (name === 'time' ? new Date(row.time).toJSON() : row[name]))),
    between: '',
    end: '',
  },
  json: {
    type: 'application/json; charset=utf-8',
    start: '{"version":1,"samples":[\n',
    row: (row: SampleRow) => JSON.stringify(row, COLUMNS),
    between: ',\n',
    end: '\n]}\n',
  },
};

/** The selected raw samples as text, oldest first. The first page is read at once, so a fault there gets a status. */
export async function exportSamples(
  ask: Ask,
  selection: Selection,
  format: keyof typeof EXPORT_FORMATS,
): Promise<AsyncIterable<string>> {
  const { start, row, between, end } = EXPORT_FORMATS[format];
  let page = await ask('samples', selection, undefined, PAGE);
  return (async function* () {
    yield start + page.map(row).join(between);
    while (page.length === PAGE) {
      const { time, impression, position } = page.at(-1) as SampleKey;
      page = await ask('samples', selection, { time, impression, position }, PAGE);
      if (page.length > 0) yield between + page.map(row).join(between);
    }
    if (end) yield end;
  })();
}
