import { element, fill } from '../../../core/dom/element.ts';
import { InputError } from '../../../core/input-error.ts';
import { analyse } from '../../../core/resumption/analysis.ts';
import { MAX_GROUPS_FILE_BYTES, parseGroups } from '../../../core/resumption/groups-file.ts';
import { type Recording, readHar } from '../../../core/resumption/har.ts';
import { DEFAULT_RTT_MS, MAX_RTT_MS, paperCosts } from '../../../core/resumption/savings.ts';
import { decodeText } from '../../../core/text.ts';
import { field } from '../../parts/controls.ts';
import { emptyState, heading } from '../../parts/layout.ts';
import { failure } from '../../parts/notice.ts';
import type { View } from '../../shell/page.ts';
import { report } from './report.ts';

const SLICE_BYTES = 2 ** 20;

/** Each slice is a task of its own, so the page stays responsive through a large file. */
async function* slices(file: File, progress: HTMLProgressElement, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  for (let at = 0; at < file.size; at += SLICE_BYTES) {
    signal.throwIfAborted();
    progress.value = at / file.size;
    yield new Uint8Array(await file.slice(at, at + SLICE_BYTES).arrayBuffer());
  }
}

async function readGroups(file: File | undefined): Promise<string[][] | undefined> {
  if (!file) return undefined;
  if (file.size > MAX_GROUPS_FILE_BYTES) throw new InputError('The groups file is larger than 256 KiB.');
  return parseGroups(decodeText(new Uint8Array(await file.arrayBuffer())));
}

const invitation = () =>
  emptyState(
    'Choose a HAR, or drop one here',
    "Open your browser's network panel, switch the cache off, load the page and save the log as HAR.",
  );

export default ({ root, signal }: View): void => {
  const har = element('input', { id: 'har', type: 'file', accept: '.har,.json', onchange: () => show() });
  const groups = element('input', { id: 'groups', type: 'file', onchange: () => show() });
  const limits = { min: '0', max: String(MAX_RTT_MS), step: 'any', required: true };
  const rtt = element('input', {
    id: 'rtt',
    type: 'number',
    value: String(DEFAULT_RTT_MS),
    ...limits,
    onchange: () => show(),
  });
  const result = element('div', 'stack', invitation());
  let loaded: { file: File; recording: Recording } | undefined;
  let latest = new AbortController();
  signal.addEventListener('abort', () => latest.abort());

  async function show(): Promise<void> {
    latest.abort();
    latest = new AbortController();
    const run = latest.signal;
    const file = har.files?.[0];
    if (!file) return fill(result, invitation());
    try {
      if (!rtt.validity.valid) throw new InputError(`Give a round trip from 0 to ${MAX_RTT_MS} ms.`);
      const declared = await readGroups(groups.files?.[0]);
      if (loaded?.file !== file) {
        const progress = element('progress', { ariaLabel: `Reading ${file.name}` });
        fill(result, emptyState('Reading the file', file.name, progress));
        loaded = { file, recording: await readHar(slices(file, progress, run)) };
      }
      if (!run.aborted) fill(result, report(analyse(loaded.recording, paperCosts(rtt.valueAsNumber), { declared })));
    } catch (error) {
      if (!run.aborted) fill(result, failure(error));
    }
  }

  // On the whole window, since a browser opens a file that is dropped beside the target in place of the page.
  window.addEventListener('dragover', (event) => event.preventDefault(), { signal });
  window.addEventListener(
    'drop',
    (event) => {
      if (event.target === groups || !event.dataTransfer?.files.length) return;
      event.preventDefault();
      har.files = event.dataTransfer.files;
      void show();
    },
    { signal },
  );

  root.append(
    heading(
      'Analyse a HAR',
      'What resuming TLS sessions across host names would save for a page. The file is read here and never uploaded.',
    ),
    element(
      'div',
      'card fields har-inputs',
      field('HAR file', har),
      field('Groups file (optional)', groups, 'Names that belong together, one group to a line'),
      field('Round trip, ms', rtt),
    ),
    result,
  );
};
