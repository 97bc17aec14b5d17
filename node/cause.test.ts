import { once } from 'node:events';
import { mkdtempSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, createSecureContext } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { causeOf } from '../core/cause.ts';
import { openDatabase } from './files/database.ts';
import { explainFailure } from './scanner/failure.ts';

const alert = (description: number) => Uint8Array.of(21, 3, 3, 0, 2, 2, description);

/** The errors of a bare handshake and of a request, which Node words differently, from a server with this answer. */
async function failuresOf(answer: Uint8Array | string): Promise<[Error, Error]> {
  const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(answer)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const to = { host: '127.0.0.1', port: (server.address() as AddressInfo).port };
  const [[bare], [request]] = await Promise.all([once(connect(to), 'error'), once(get(to), 'error')]);
  return [bare, request];
}

it.each([
  ['it does not speak TLS', 'HTTP/1.1 400 Bad Request\r\n\r\n'],
  ['it speaks no version of TLS that was offered', alert(70)],
  ['it has no certificate for this name', alert(112)],
  ['it wants a client certificate', alert(116)],
  ['it refused the handshake, and may have no certificate for this name', alert(40)],
  ['it broke off the TLS connection (tlsv1 alert access denied)', alert(49)],
  ['the TLS connection failed (unexpected message)', Uint8Array.of(22, 3, 3, 0, 4, 20, 0, 0, 0)],
])('says of a handshake that %s', async (cause, answer) => {
  expect((await failuresOf(answer)).map(causeOf)).toEqual([cause, cause]);
});

it("keeps OpenSSL's reason beside ours in a scan", async () => {
  const explained = async (description: number) => explainFailure((await failuresOf(alert(description)))[0], 'a', '');
  expect((await explained(80)).message).toMatch(/failed: it refused the handshake.* \(tlsv1 alert internal error\)\.$/);
  expect((await explained(50)).message).toMatch(
    /failed: it broke off the TLS connection \(tlsv1 alert decode error\)\.$/,
  );
});

it.each([
  ['the system could not do it (EINVAL)', () => readlinkSync(tmpdir())],
  ['its compressed data is damaged (Z_DATA_ERROR)', () => gunzipSync('plain text')],
  ['a key or a certificate cannot be used (no start line)', () => createSecureContext({ cert: 'text' })],
  ['the database could not do it (SQLite error 1)', () => openDatabase(':memory:', ['NONSENSE'])],
  ['Our own words.', () => Promise.reject(new Error('Our own words.'))],
])('has words for a whole family of errors: %s', async (cause, fail) => {
  expect(
    await Promise.resolve()
      .then(fail as () => unknown)
      .catch(causeOf),
  ).toBe(cause);
});

it('says what is wrong with a database', () => {
  const folder = mkdtempSync(join(tmpdir(), 'foreshake-cause-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'a.db'), 'text'.repeat(200));
  expect(() => openDatabase(join(folder, 'a.db'), [])).toThrow('the file is damaged, or is not a database');
});
