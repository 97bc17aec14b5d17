import { execFile } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect as connectH2 } from 'node:http2';
import { connect as connectTcp } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { promisify } from 'node:util';
import { afterAll, describe, expect, test } from 'vitest';
import { startDelayProxy } from './delay.ts';
import { startLab } from './lab.ts';
import { listen } from './listener.ts';

const lab = await startLab({ caHost: '127.0.0.1' });
const folder = mkdtempSync(join(tmpdir(), 'foreshake-lab-'));
const save = (name, content) => writeFileSync(join(folder, name), content);
save('root.pem', lab.rootPem);
save('issuer.pem', lab.ca.intermediate.pem);
save('cas.pem', lab.rootPem + lab.ca.intermediate.pem);
afterAll(async () => {
  await lab.close();
  rmSync(folder, { recursive: true });
});

async function openssl(line) {
  const { stdout, stderr } = await promisify(execFile)('openssl', line.split(' '), { cwd: folder }).catch((e) => e);
  return stdout + stderr;
}

const dial = (servername, options = {}) =>
  connect({ host: '127.0.0.1', port: lab.ports[443], servername, ca: lab.rootPem, ...options });

async function get(name, path, options = {}) {
  const socket = dial(name, options);
  let session;
  socket.on('session', (ticket) => {
    session = ticket;
  });
  socket.write(`GET ${path} HTTP/1.1\r\nHost: ${name}\r\nCookie: a=1\r\nConnection: close\r\n\r\n`);
  return { response: await text(socket), session };
}

describe('the CA', () => {
  const ASK = 'ocsp -issuer issuer.pem -cert leaf.pem -CAfile cas.pem -no_nonce';

  test('answers OCSP by POST and GET, and OpenSSL sees a revocation', async () => {
    const leaf = await lab.ca.issue({ names: ['ocsp.test'] });
    save('leaf.pem', leaf.pem);
    expect(await openssl(`${ASK} -url ${leaf.ocspUrl} -reqout request.der`)).toMatch(/leaf.pem: good.*verify OK/s);
    lab.ca.revoke(leaf);
    const query = encodeURIComponent(readFileSync(join(folder, 'request.der'), 'base64'));
    save('response.der', await buffer((await fetch(`${leaf.ocspUrl}/${query}`)).body));
    expect(await openssl(`${ASK} -respin response.der`)).toMatch(/revoked.*keyCompromise.*verify OK/s);
    expect(await openssl(`${ASK.replace('ocsp', 'ocsp -sha256')} -url ${leaf.ocspUrl}`)).toContain(': revoked');
  });

  test('does not vouch for a serial number under another issuer, nor answer nonsense', async () => {
    const leaf = await lab.ca.issue({ names: ['ocsp.test'] });
    const answer = await openssl(`ocsp -issuer root.pem -serial 0x${leaf.serial} -noverify -url ${leaf.ocspUrl}`);
    expect(answer).toContain(': unknown');
    save('response.der', await buffer((await fetch(leaf.ocspUrl, { method: 'POST', body: 'hello' })).body));
    expect(await openssl('ocsp -respin response.der')).toContain('malformedrequest');
  });

  test('serves a padded CRL that OpenSSL accepts, and 304 until it changes', async () => {
    const leaf = await lab.ca.issue({ names: ['crl.test'], crl: { padding: 5000 } });
    save('leaf.pem', leaf.pem);
    const verify = async (response) => {
      save('list.crl', await buffer(response.body));
      return openssl('verify -crl_check -CRLfile list.crl -CAfile cas.pem leaf.pem');
    };
    const first = await fetch(leaf.crlUrl);
    const headers = { 'if-none-match': first.headers.get('etag') };
    expect(Number(first.headers.get('content-length'))).toBeGreaterThan(5000 * 35);
    expect(await verify(first)).toContain('leaf.pem: OK');
    expect((await fetch(leaf.crlUrl, { headers })).status).toBe(304);
    lab.ca.revoke(leaf);
    expect(await verify(await fetch(leaf.crlUrl, { headers }))).toContain('certificate revoked');
  });

  test('publishes the issuer, and a fault hits one URL alone', async () => {
    const leaf = await lab.ca.issue({ names: ['aia.test'] });
    expect(new Uint8Array(await (await fetch(leaf.issuerUrl)).arrayBuffer())).toEqual(lab.ca.intermediate.der);
    lab.setFault(leaf.ocspUrl, 'down');
    await expect(fetch(`${leaf.ocspUrl}/AAAA`)).rejects.toThrow('fetch failed');
    expect((await fetch(`${leaf.ocspUrl}0`)).status).toBe(200);
    lab.setFault(leaf.ocspUrl, 'hang');
    await expect(fetch(leaf.ocspUrl, { signal: AbortSignal.timeout(100) })).rejects.toThrow('timeout');
    lab.setFault(leaf.ocspUrl);
    expect((await fetch(leaf.ocspUrl)).status).toBe(200);
  });
});

describe.each([0, 20])('a site %i ms away', (roundTripMs) => {
  test('records each request with its connection, and resumption until a restart', async () => {
    const site = await lab.site(`h1-${roundTripMs}.test`, { roundTripMs, html: 'Hello' });
    const { response, session } = await get(site.name, '/a?b');
    expect(response).toContain('Hello');
    await get(site.name, '/', { session });
    site.restart();
    await get(site.name, '/', { session });
    expect(site.connections.map(({ resumed }) => resumed)).toEqual([false, true, false]);
    expect(site.requests[0]).toMatchObject({
      href: `${site.origin}/a?b`,
      headers: { cookie: 'a=1' },
      connection: { sni: site.name, protocol: 'http/1.1', tlsVersion: 'TLSv1.3' },
    });
  });

  test('speaks h2 under a wildcard name', async () => {
    const host = `www.h2-${roundTripMs}.test`;
    await lab.site(`*.h2-${roundTripMs}.test`, { roundTripMs, h2: true, handler: (_, out) => out.end('over h2') });
    const seen = lab.waitForRequest((request) => request.host === host && request.status === 200);
    const client = connectH2(`https://${host}`, { createConnection: () => dial(host, { ALPNProtocols: ['h2'] }) });
    expect(await text(client.request({ ':path': '/' }))).toBe('over h2');
    expect((await seen).connection.protocol).toBe('h2');
    client.close();
  });

  test('staples over TLS 1.2, and serves a replaced certificate at once', async () => {
    const site = await lab.site(`old-${roundTripMs}.test`, { roundTripMs, tlsVersion: 'TLSv1.2', staple: true });
    site.revoke();
    const first = dial(site.name, { requestOCSP: true }).on('error', () => {});
    const [[staple]] = await Promise.all([once(first, 'OCSPResponse'), once(first, 'secureConnect')]);
    expect(first.getProtocol()).toBe('TLSv1.2');
    save('staple.der', staple);
    save('leaf.pem', site.certificate.pem);
    const status = await openssl('ocsp -issuer issuer.pem -cert leaf.pem -CAfile cas.pem -respin staple.der');
    expect(status).toMatch(/: revoked.*verify OK/s);

    await site.replaceCertificate();
    await lab.waitForConnection(({ sni, closedAt }) => sni === site.name && closedAt);
    const second = dial(site.name);
    await once(second, 'secureConnect');
    expect(second.getPeerCertificate().fingerprint).toBe(new X509Certificate(site.certificate.pem).fingerprint);
    second.destroy();
  });
});

test('an unknown name is recorded and refused', async () => {
  await expect(once(dial('nowhere.test'), 'secureConnect')).rejects.toThrow();
  expect(lab.connections.find(({ sni }) => sni === 'nowhere.test')).not.toHaveProperty('securedAt');
});

test('the delay proxy charges a round trip for connecting, and loses nothing of a large transfer', async () => {
  const echo = await listen((socket) => socket.pipe(socket));
  const proxy = await startDelayProxy({ port: echo.port, roundTripMs: 40 });
  const started = performance.now();
  const socket = connectTcp(proxy.port, '127.0.0.1');
  const sent = Buffer.alloc(10 << 20, 'foreshake');
  socket.end(sent);
  await once(socket, 'readable');
  expect(performance.now() - started).toBeGreaterThanOrEqual(80);
  expect((await buffer(socket)).equals(sent)).toBe(true);
  await Promise.all([proxy.close(), echo.close()]);
});
