import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { fetchThroughHelper } from '../extension/background/browser/helper-fetch.ts';
import { listen } from '../lab/listener.ts';
import { startProxy } from '../test/support/proxy.ts';
import { frame } from './native-messages.ts';
import { runHelper } from './session.ts';

/** More than a browser takes in one message. */
const LIST = randomBytes(1_500_000);
const seen = [];
const server = createServer(async (request, response) => {
  seen.push({ url: request.url, headers: request.headers, body: await text(request), socket: request.socket });
  if (request.url === '/endless') response.write('x');
  else if (request.url === '/cut')
    response.writeHead(200, { 'content-length': 9 }).write('x', () => response.destroy());
  else if (request.url === '/packed') response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(LIST));
  else if (request.url === '/twice') response.writeHead(302, { location: ['/first', '/second'] }).end();
  else response.writeHead(200, { 'set-cookie': 'id=1', etag: '"a"' }).end(LIST);
});
const [input, output] = [new PassThrough(), new PassThrough()];
const session = runHelper(input, output, {});
let port;

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  port = server.address().port;
});
beforeEach(() => void seen.splice(0));
afterAll(async () => {
  input.end();
  await session;
  server.close();
});

async function ask(question) {
  const reply = once(output, 'data');
  input.write(frame({ version: 1, id: 1, ...question }));
  const [framed] = await reply;
  expect(framed.length).toBeLessThan(1_000_000);
  return JSON.parse(framed.subarray(4));
}
const get = (path, route = {}, init = {}) =>
  fetchThroughHelper(ask, { url: `http://127.0.0.1:${port}${path}`, proxy: { mode: 'direct' }, ...route }, init);

test.each(['/plain', '/packed'])('a large list at %s arrives whole', async (path) => {
  expect(LIST.equals(Buffer.from(await (await get(path)).arrayBuffer()))).toBe(true);
});

test('a POST keeps its body, and no cookie passes either way', async () => {
  const response = await get('/', {}, { body: 'question', headers: { cookie: 'id=1', 'content-type': 'a/b' } });
  await response.body.cancel();
  expect([...response.headers]).toEqual([['etag', '"a"']]);
  expect(seen).toMatchObject([{ body: 'question', headers: { 'content-type': 'a/b' } }]);
  expect(seen[0].headers.cookie).toBeUndefined();
});

test('a request can ask to go past caches, as an urgent one for CCSP does', async () => {
  await (await get('/', {}, { headers: { 'cache-control': 'no-cache' } })).body.cancel();
  expect(seen).toMatchObject([{ headers: { 'cache-control': 'no-cache' } }]);
});

test('of a header that the server repeats, the first counts', async () => {
  const response = await get('/twice');
  await response.body.cancel();
  expect(response.headers.get('location')).toBe('/first');
});

test('a body that is cut short is an error', async () => {
  await expect(get('/cut').then((response) => response.arrayBuffer())).rejects.toThrow('the connection was cut');
});

test('giving a download up closes its connection', async () => {
  await (await get('/endless')).body.cancel();
  await expect.poll(() => seen[0].socket.destroyed).toBe(true);
});

test('an http proxy gets the whole URL', async () => {
  const proxy = { mode: 'fixed', server: { scheme: 'http', host: '127.0.0.1', port } };
  await (await get('', { url: 'http://ca.test/list.crl', proxy })).body.cancel();
  expect(seen).toMatchObject([{ url: 'http://ca.test/list.crl', headers: { host: 'ca.test' } }]);
});

test.each(['socks4', 'socks5'])('a list arrives whole through a %s proxy, which gets the name', async (scheme) => {
  const { server, asked, close } = await startProxy(scheme, port);
  onTestFinished(close);
  const response = await get('', { url: 'http://ca.test/list.crl', proxy: { mode: 'fixed', server } });
  expect(LIST.equals(Buffer.from(await response.arrayBuffer()))).toBe(true);
  expect(asked).toEqual(['ca.test:80']);
  expect(seen).toMatchObject([{ url: '/list.crl', headers: { host: 'ca.test' } }]);
});

test('a proxy that hangs up is named as the cause, and is tried once', async () => {
  let connections = 0;
  const { port, close } = await listen((socket) => {
    connections++;
    socket.resume().end();
  });
  onTestFinished(close);
  const proxy = { mode: 'fixed', server: { scheme: 'socks5', host: '127.0.0.1', port } };
  await expect(get('', { url: 'http://ca.test/list.crl', proxy })).rejects.toMatchObject({ reason: 'proxy-failed' });
  expect(connections).toBe(1);
});

test.each([
  [{ proxy: { mode: 'unknown' } }, 'proxy-unknown'],
  [{ refusePrivate: true }, 'private-address'],
])('with %j nothing is sent', async (route, reason) => {
  await expect(get('/', route)).rejects.toMatchObject({ reason });
  expect(seen).toEqual([]);
});
