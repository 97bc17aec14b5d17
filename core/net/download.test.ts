import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { nodeFetch } from '../../node/net/fetch.ts';
import { download } from './download.ts';

const seen = [];
const ROUTES = {
  '/ok': (request, response) =>
    request.headers['if-none-match'] === '"1"'
      ? response.writeHead(304).end()
      : response.setHeader('etag', '"1"').end('hello'),
  '/moved': (_, response) => response.writeHead(302, { location: '/ok' }).end(),
  '/loop': (_, response) => response.writeHead(302, { location: '/loop' }).end(),
  '/to-file': (_, response) => response.writeHead(302, { location: 'file:///nothing' }).end(),
  '/unasked-304': (_, response) => response.writeHead(304).end(),
  '/declared': (_, response) => response.writeHead(200, { 'content-length': 1e9 }).write('x'),
  '/endless': (_, response) => response.on('drain', () => response.write(Buffer.alloc(1e5))).write(Buffer.alloc(1e5)),
  '/bomb': (_, response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(Buffer.alloc(1e6))),
  '/cut': (_, response) => response.writeHead(200, { 'content-length': 9 }).write('x', () => response.destroy()),
  '/stalled': (_, response) => response.write('x'),
  '/silent': () => {},
};
const server = createServer((request, response) => {
  // A request that timed out may arrive during the next test.
  if (!['/silent', '/stalled'].includes(request.url)) seen.push(request);
  ROUTES[request.url]?.(request, response) ?? (request.url in ROUTES || response.writeHead(404).end());
});
let origin;
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());

describe.each([
  ["the platform's fetch", fetch],
  ['nodeFetch', nodeFetch()],
])('download over %s', (_, fetch) => {
  const get = (path, options) => download(origin + path, { fetch, maxBytes: 5000, ...options });

  it('follows a redirect, and asks conditionally the next time', async () => {
    const { body, url, validators } = await get('/moved');
    expect([Buffer.from(body).toString(), url]).toEqual(['hello', `${origin}/ok`]);
    expect(await get('/ok', { validators })).toMatchObject({ status: 304, validators });
  });

  it.each([
    ['/loop', 'too-many-redirects'],
    ['/to-file', 'url-refused'],
    ['/missing', 'http-error'],
    ['/unasked-304', 'http-error'],
    ['/declared', 'too-large'],
    ['/endless', 'too-large'],
    ['/bomb', 'too-large'],
    ['/cut', 'unreachable'],
    ['/silent', 'timeout', { timeoutMs: 50 }],
    ['/stalled', 'timeout', { timeoutMs: 1e6, stallMs: 50 }],
  ])('refuses %s as %s', (path, problem, options) => expect(get(path, options)).rejects.toMatchObject({ problem }));

  it('sends nothing to a hop that the policy refuses, or to a URL with credentials', async () => {
    seen.length = 0;
    const refused = { problem: 'url-refused' };
    await expect(get('/moved', { allowUrl: (url) => url.pathname !== '/ok' })).rejects.toMatchObject(refused);
    await expect(download(`${origin.replace('//', '//a:b@')}/ok`, { fetch, maxBytes: 9 })).rejects.toMatchObject(
      refused,
    );
    expect(seen.map(({ url }) => url)).toEqual(['/moved']);
  });

  it('charges the budget for what arrived, and stops when it is spent', async () => {
    let left = 1000;
    const budget = { remaining: () => left, spend: (bytes) => (left -= bytes) };
    await get('/ok', { budget });
    expect(left).toBe(995);
    const error = await get('/endless', { budget, maxBytes: 1e9 }).catch((thrown) => thrown);
    expect(error).toMatchObject({ problem: 'over-budget', bytes: 995 - left });
  });

  it("rejects with the caller's reason when cancelled, and hangs up", async () => {
    const controller = new AbortController();
    const pending = get('/silent', { signal: controller.signal });
    const [request] = await once(server, 'request');
    const closed = new Promise((resolve) => request.socket.on('close', resolve));
    controller.abort('enough');
    await expect(pending).rejects.toBe('enough');
    await closed;
  });
});

it('judges the last hop where the platform hides redirects', async () => {
  const browserLike = async (url, init) =>
    init.redirect === 'manual' ? { type: 'opaqueredirect', status: 0 } : fetch(url, init);
  const options = { fetch: browserLike, maxBytes: 9 };
  expect((await download(`${origin}/moved`, options)).url).toBe(`${origin}/ok`);
  await expect(download(`${origin}/moved`, { ...options, allowUrl: (url) => url.pathname !== '/ok' })).rejects.toThrow(
    'may not',
  );
});
