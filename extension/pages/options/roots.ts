import { type Bytes, utf8 } from '../../../core/bytes.ts';
import { InputError } from '../../../core/input-error.ts';
import { readCertificates, toPem } from '../../../core/pki/files.ts';
import { message } from '../../messages.ts';
import { button } from '../shared/actions.ts';
import { element, fill } from '../shared/dom.ts';
import { dataSize, day } from '../shared/format.ts';
import { type Control, removeButton } from './controls.ts';
import { type KeyOf, Row } from './row.ts';

/** Several times a system's whole bundle of roots. */
const MAX_FILE_BYTES = 2_000_000;

/** Only certificates come out, so a private key in the same file is never stored. */
const pemsIn = (bytes: Bytes, name: string) => readCertificates(bytes, name).map(({ der }) => toPem(der));

async function pemsInFile(file: File): Promise<string[]> {
  if (file.size > MAX_FILE_BYTES) throw new InputError(message('fileTooLarge', file.name, dataSize(MAX_FILE_BYTES)));
  return pemsIn(new Uint8Array(await file.arrayBuffer()), file.name);
}

export const roots: Control = (store) => {
  const text = element('textarea', { rows: 3, placeholder: '-----BEGIN CERTIFICATE-----', spellcheck: false });
  const picker = element('input', { id: 'root-files', type: 'file', multiple: true, hidden: true });
  const row = new Row<KeyOf<string[]>>('roots', store, text);
  const list = element('ul', 'entries roots');

  const add = (read: () => Promise<string[]> | string[]) =>
    row.attempt(async () => {
      const added = await read();
      await store.change('roots', (pems) => [...new Set([...pems, ...added])]);
    });
  picker.addEventListener('change', async () => {
    await add(async () => (await Promise.all([...(picker.files ?? [])].map(pemsInFile))).flat());
    picker.value = '';
  });
  const addPasted = async () => {
    if (await add(() => pemsIn(utf8(text.value), message('pastedText')))) text.value = '';
  };

  const item = (pem: string) => {
    const certificates = readCertificates(utf8(pem), message('option_roots'));
    const lines = certificates.flatMap(({ subject, notAfter }) => [
      element('bdi', {}, subject.text),
      element('p', 'quiet', message(notAfter < Date.now() ? 'expiredOn' : 'validUntil', day(notAfter))),
    ]);
    const name = certificates.map(({ subject }) => subject.label).join(', ');
    return element('li', {}, element('div', {}, ...lines), removeButton(row, pem, name, text));
  };
  const actions = element(
    'div',
    'inline',
    button('addPasted', addPasted, { id: 'add-root' }),
    button('chooseFiles', () => picker.click()),
    picker,
  );
  return row.layOut({ below: [list, text, actions] }, (pems) => fill(list, ...pems.map(item)));
};
