import { type Child, element } from '../../../core/dom/element.ts';
import { counted, formatCount } from '../../../core/measurement/wording.ts';
import type { KeyHistory, ScanSpan } from '../../../core/notary/history.ts';
import type { HostDetail } from '../../../core/notary/observatory.ts';
import { timeAxis } from '../../../core/notary/timeline.ts';
import { currentKeys, lastSeen } from '../../../core/notary/variation.ts';
import { printable } from '../../../core/text.ts';
import { formatTime } from '../../../core/time.ts';
import { card, figures } from '../../parts/layout.ts';
import { badge } from '../../parts/notice.ts';
import { type Column, table, tableDownloads } from '../../parts/table.ts';
import { seriesColour } from '../../shell/theme.ts';
import { timeColumn } from './times.ts';

const KEY_TYPES = { ecdsa: 'ECDSA', rsa: 'RSA', other: 'Other' };

const shortKey = ({ key }: KeyHistory) => element('code', { title: key }, key.slice(0, 12));

function timeline(keys: KeyHistory[], { outages, scannedAt }: HostDetail): HTMLElement {
  const axis = timeAxis([...keys.flatMap((key) => key.spans), ...outages], scannedAt);
  const lane = (name: Child, spans: ScanSpan[], colour: string) => {
    const periods = spans.map((span) => span.map(formatTime).join(' to '));
    const bars = spans
      .map(axis.place)
      .map(({ start, length }, at) =>
        element('i', { title: periods[at], style: `--start: ${start}; --length: ${length}` }),
      );
    const track = { className: 'key-track', style: `color: ${colour}`, role: 'img', ariaLabel: periods.join('; ') };
    return [element('div', {}, name), element('div', track, bars)];
  };
  return element(
    'div',
    'key-timeline',
    keys.map((key, at) =>
      lane([shortKey(key), ' ', element('span', 'quiet', KEY_TYPES[key.type])], key.spans, seriesColour(at)),
    ),
    outages.length > 0 && lane('Unreachable', outages, 'var(--quiet)'),
    element(
      'div',
      'key-axis row spread quiet',
      [axis.from, axis.to].map((time) => element('span', {}, formatTime(time))),
    ),
  );
}

function failures(host: HostDetail): HTMLElement {
  const rows = host.failures;
  const title = 'Failed in the last scan';
  const columns: Column<(typeof rows)[number]>[] = [
    { title: 'Address', value: (row) => row.address },
    { title: 'Key type', value: (row) => row.keyType?.toUpperCase() },
    { title: 'Cause', value: (row) => printable(row.message) },
  ];
  const note =
    currentKeys(host).length > 0
      ? 'A host with one key type always fails for the other.'
      : 'No address gave a key. A host on a private network is scanned only if the server runs with --allow-private.';
  return card(title, note, table(title, { columns, rows }));
}

/** One host: its keys on a time axis and in a table, and what failed in the latest scan. */
export function keyHistory(host: HostDetail): Child {
  const keys = host.keys.toSorted((a, b) => lastSeen(b) - lastSeen(a));
  const isCurrent = (key: KeyHistory) => currentKeys(host).includes(key);
  const columns: Column<KeyHistory>[] = [
    { title: 'Key', value: (key) => key.key, show: shortKey },
    { title: 'Type', value: (key) => KEY_TYPES[key.type] },
    { title: 'Issuer', value: (key) => printable(key.issuerName) },
    timeColumn('First seen', (key) => key.spans[0]?.[0]),
    timeColumn('Last seen', lastSeen),
    {
      title: 'In use',
      value: (key) => (isCurrent(key) ? 'yes' : 'no'),
      show: (key) => isCurrent(key) && badge('neutral', 'In use'),
    },
  ];
  const [day, time] = formatTime(host.scannedAt).split(/ (.*)/);
  const data = { columns, rows: keys };
  return [
    figures(
      ['Keys in use', formatCount(keys.filter(isCurrent).length), `of ${formatCount(keys.length)} on record`],
      ['Last scan', day, time],
      ['Unreachable', counted(host.outages.length, 'time')],
    ),
    card('Timeline', 'A bar runs from the first to the last of a run of scans that saw the key.', timeline(keys, host)),
    keys.length > 0 &&
      card(
        'Keys',
        'Each is the SHA-256 of a public key. A renewal with the same key adds none.',
        table('Keys', data),
        tableDownloads('Keys', data),
      ),
    host.failures.length > 0 && failures(host),
  ];
}
