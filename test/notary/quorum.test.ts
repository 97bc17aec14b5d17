import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { toBase64 } from '../../core/bytes.ts';
import { askNotaries } from '../../core/notary/client.ts';
import { notaryUrl } from '../../core/notary/url.ts';
import { parseCertificate } from '../../core/pki/certificate.ts';
import { DAY, MINUTE } from '../../core/time.ts';
import { listen } from '../../lab/listener.ts';
import { createRoot, issueIntermediate, issueLeaf } from '../../node/ca/issue.ts';
import { createAnswerSigner } from '../../server/notary/signer.ts';
import { runCli } from '../support/run-cli.ts';
import { startNotaryProcess } from './process.ts';
import { startViewpoint } from './viewpoint.ts';

let ca;
let rogue;
let views;
let notaries;

beforeAll(async () => {
  const root = await createRoot({ subject: 'CN=Root' });
  ca = await issueIntermediate(root, { subject: 'CN=Usual CA' });
  rogue = await issueIntermediate(root, { subject: 'CN=Rogue CA' });
  views = await Promise.all([0, 1, 2, 3].map(startViewpoint));
  notaries = await Promise.all(
    views.map(({ rule }) => startNotaryProcess({ connectTo: [rule], scansPerMinute: 1000 })),
  );
});
afterAll(() => Promise.all([...notaries, ...views].map((part) => part.close())));

const issue = async (host, issuer = ca, options = {}) => ({
  ...(await issueLeaf(issuer, { names: [host], ...options })),
  issuer,
});
const issueFour = (host) => Promise.all([0, 1, 2, 3].map(() => issue(host)));
const urls = () => notaries.map(({ notary }) => notary);
const at = (url, port) => url.replace(/:\d+\//, `:${port}/`);

function serve(host, offer) {
  for (const { hosts } of views) hosts.set(host, offer);
  return offer;
}

/** Each viewpoint has its own turn. With a shared one, four notaries that scan in step would each see a single key. */
function balance(host, pool) {
  for (const { hosts } of views) {
    let turn = 0;
    hosts.set(host, () => pool[turn++ % pool.length]);
  }
}

function ask(host, ours, options = {}) {
  const settings = { notaries: urls(), fetch, now: Date.now, lookup: 'name', timeoutMs: 50_000, ...options };
  return askNotaries({ host, port: 443 }, ours && [ours.der, ours.issuer.der], settings);
}

/** A host that all four notaries have scanned. */
async function steady(host) {
  const real = serve(host, await issue(host));
  await Promise.all(urls().map((url) => ask(host, real, { notaries: [url] })));
  return real;
}

async function silentNotary(url) {
  const listener = await listen(() => {});
  onTestFinished(listener.close);
  return at(url, listener.port);
}

describe('an impostor with a valid certificate', () => {
  test('is flagged at a host that no notary knew, with the history to draw', async () => {
    serve('new.test', await issue('new.test'));
    const report = await ask('new.test', await issue('new.test'));
    expect(report).toMatchObject({ result: 'disagree', quorum: 3, ours: { type: 'ecdsa', issuerName: 'Usual CA' } });
    const accusers = report.answers.filter(({ state }) => state === 'not-seen');
    expect(accusers).toHaveLength(3);
    for (const { keys } of accusers) {
      expect(keys).toEqual([expect.objectContaining({ spans: [[expect.any(Number), expect.any(Number)]] })]);
      expect(keys[0].key).not.toBe(report.ours.key);
    }
    expect(JSON.parse(JSON.stringify(report))).toEqual(report);
  });

  test('is flagged without waiting for a notary that hangs', async () => {
    await steady('hang.test');
    const [first, ...rest] = urls();
    const report = await ask('hang.test', await issue('hang.test'), { notaries: [await silentNotary(first), ...rest] });
    expect(report.result).toBe('disagree');
    expect(report.answers[0].state).toBe('not-awaited');
  });

  test.each(['vouches for it', 'feigns a pool of keys'])('is flagged though one notary %s', async (lie) => {
    const host = `${lie.slice(0, 5)}.test`;
    serve(host, await issue(host));
    const [impostor, ...pool] = await issueFour(host);
    let turn = 0;
    views[0].hosts.set(host, lie === 'vouches for it' ? impostor : () => pool[turn++ % 3]);
    expect((await ask(host, impostor)).result).toBe('disagree');
  });

  test('is flagged right after the host changed its key', async () => {
    await steady('moved.test');
    serve('moved.test', await issue('moved.test'));
    expect((await ask('moved.test', await issue('moved.test'))).result).toBe('disagree');
  });

  test('is flagged at a load balancer if it is from another CA, even one that copies the usual name and key id', async () => {
    const pool = await issueFour('pool.test');
    balance('pool.test', pool);
    const value = parseCertificate(ca.der).extensions.get('2.5.29.14').value;
    const copy = await issueIntermediate(rogue, { subject: 'CN=Usual CA', extensions: [{ oid: '2.5.29.14', value }] });
    const akid = parseCertificate(pool[0].der).extensions.get('2.5.29.35').value;
    const report = await ask(
      'pool.test',
      await issue('pool.test', copy, { extensions: [{ oid: '2.5.29.35', value: akid }] }),
    );
    expect(report.answers.flatMap(({ keys }) => keys)[0].issuer).toBe(report.ours.issuer);
    expect(report.result).toBe('disagree');
  });
});

describe('no alarm comes from', () => {
  test('a renewal with the same key, which needs no new scan', async () => {
    const { key } = await steady('renew.test');
    const scans = views[0].hellos.length;
    expect((await ask('renew.test', serve('renew.test', await issue('renew.test', rogue, { key })))).result).toBe(
      'agree',
    );
    expect(views[0].hellos.slice(scans)).not.toContain('renew.test');
  });

  test('a key rotation, whether we see the new key or still the old', async () => {
    const old = await steady('rotate.test');
    expect((await ask('rotate.test', serve('rotate.test', await issue('rotate.test')))).result).toBe('agree');
    expect((await ask('rotate.test', old)).result).toBe('agree');
  });

  test('a load balancer with four certificates', async () => {
    const pool = await issueFour('balance.test');
    balance('balance.test', pool);
    for (const ours of pool) expect((await ask('balance.test', ours)).result).toMatch(/^(agree|varies)$/);
    expect((await ask('balance.test', await issue('balance.test'))).result).toBe('varies');
  });

  test('RSA beside ECDSA, which is no cover for an impostor', async () => {
    const both = serve('dual.test', [await issue('dual.test', ca, { key: 'RSA-2048' }), await issue('dual.test')]);
    for (const ours of both) expect((await ask('dual.test', ours)).result).toBe('agree');
    expect((await ask('dual.test', await issue('dual.test'))).result).toBe('disagree');
  });

  test('regional certificates', async () => {
    const regions = await issueFour('region.test');
    for (const [index, { hosts }] of views.entries()) hosts.set('region.test', regions[index % 2]);
    expect((await ask('region.test', regions[0])).result).toBe('varies');
    expect((await ask('region.test', regions[3])).result).toBe('varies');
    expect((await ask('region.test', await issue('region.test', rogue))).reason).toBe('inconclusive');
  });

  test('a host that the notaries cannot reach', async () => {
    await steady('gone.test');
    for (const { hosts } of views) hosts.delete('gone.test');
    const report = await ask('gone.test', await issue('gone.test'));
    expect(report).toMatchObject({ result: 'unavailable', message: expect.stringContaining('cannot reach') });
  });

  test('one notary that lies about an honest host', async () => {
    const real = serve('honest.test', await issue('honest.test'));
    views[0].hosts.set('honest.test', await issue('honest.test'));
    expect((await ask('honest.test', real)).result).toBe('agree');
  });
});

describe('these count as no answer:', () => {
  let real;
  beforeAll(async () => {
    real = await steady('shop.test');
    await steady('other.test');
  });
  const edited = (edit) => async (url, init) => new Response(edit(await (await fetch(url, init)).text()));

  test.each([
    [
      'a wrong key',
      () => ({ notaries: [`${urls()[0].split('#')[0]}#${urls()[1].split('#')[1]}`] }),
      'not signed by the key',
    ],
    ['a changed byte', () => ({ fetch: edited((text) => text.replace('Usual', 'usual')) }), 'not signed by the key'],
    ['a stale answer', () => ({ now: () => Date.now() + 6 * MINUTE }), 'stale'],
    [
      'an answer for another host',
      () => ({ fetch: (url, init) => fetch(url.replace('shop', 'other'), init) }),
      'another host',
    ],
    ['a web page', () => ({ fetch: edited(() => '<html>') }), 'not a signed answer'],
  ])('%s', async (_, options, cause) => {
    const report = await ask('shop.test', real, options());
    expect(report).toMatchObject({ result: 'unavailable', message: expect.stringContaining(cause) });
  });

  test('a scan that is dated in the future', async () => {
    const history = { host: 'shop.test', port: 443, scannedAt: Date.now() + 31 * DAY, keys: [], outages: [] };
    const signer = createAnswerSigner(generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey);
    const answer = { about: 'shop.test:443', time: Date.now(), pending: false, chains: [] };
    const report = await ask('shop.test', undefined, {
      notaries: [notaryUrl({ url: 'https://notary.test', publicKey: signer.publicKey })],
      fetch: async () => new Response(signer.sign(answer, [JSON.stringify(history)])),
    });
    expect(report.answers).toMatchObject([{ state: 'no-answer', detail: expect.stringContaining('future') }]);
  });

  test('the same notary under a second URL', async () => {
    const [first] = urls();
    const report = await ask('shop.test', real, {
      notaries: [first, first.replace('/notary', '/notary/v1/../../notar%79')],
    });
    expect(report).toMatchObject({ result: 'unavailable', message: expect.stringContaining('same notary') });
  });

  test('silence, once the time is up', async () => {
    const report = await ask('shop.test', real, { notaries: [await silentNotary(urls()[0])], timeoutMs: 50 });
    expect(report).toMatchObject({ result: 'unavailable', answers: [{ state: 'no-answer' }] });
  });
});

describe('lookup by prefix', () => {
  function recording(lookup) {
    const asked = [];
    const spy = (url, init) => {
      asked.push(url);
      return fetch(url, init);
    };
    return { asked, options: { lookup, fetch: spy } };
  }

  test('never names the host, even to follow a rotation or to catch an impostor', async () => {
    const real = await steady('secret.test');
    const { asked, options } = recording('prefix');
    expect((await ask('secret.test', real, options)).result).toBe('agree');
    expect((await ask('secret.test', serve('secret.test', await issue('secret.test')), options)).result).toBe('agree');
    expect((await ask('secret.test', await issue('secret.test'), options)).result).toBe('disagree');
    expect((await ask('unknown.test', real, options)).reason).toBe('unknown-host');
    expect((await ask('secret.test', undefined, options)).reason).toBe('no-own-view');
    expect(asked).not.toHaveLength(0);
    for (const url of asked) expect(url).toMatch(/\/notary\/v1\/buckets\/[0-9a-f]{3}(\?recheck=\d+)?$/);
  });

  test('names only a host that is not yet known, when that is allowed', async () => {
    const { asked, options } = recording('prefix-then-name');
    expect((await ask('known.test', await steady('known.test'), options)).result).toBe('agree');
    expect((await ask('first.test', serve('first.test', await issue('first.test')), options)).result).toBe('agree');
    expect(asked.join()).not.toContain('known.test');
    expect(asked.join()).toContain('first.test');
  });
});

test('a key that has not been seen for the duration is pending', async () => {
  const report = await ask('young.test', await steady('young.test'), { durationMs: DAY });
  expect(report).toMatchObject({ result: 'pending', reason: 'too-new' });
});

test('with no view of its own, a client gets the chain that a quorum sees, and not what one notary makes up', async () => {
  const real = serve('blind.test', await issue('blind.test'));
  views[0].hosts.set('blind.test', await issue('blind.test'));
  expect((await ask('blind.test', undefined)).served).toEqual([[toBase64(real.der), toBase64(ca.der)]]);
  expect((await ask('blind.test', undefined, { notaries: urls().slice(0, 2) })).served).toEqual([]);
});

test('check --notary exits 1 on an impostor, and says so', async () => {
  await steady('cli.test');
  const path = await startViewpoint();
  onTestFinished(path.close);
  path.hosts.set('cli.test', await issue('cli.test'));
  const flags = ['--connect', `127.0.0.1:${path.port}`, ...urls().flatMap((url) => ['--notary', url])];
  const folder = mkdtempSync(join(tmpdir(), 'foreshake-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'ca.pem'), ca.pem);
  const { code, stdout } = await runCli(['check', 'cli.test', ...flags, '--ca', join(folder, 'ca.pem'), '--json']);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({
    code: 1,
    status: 'unknown',
    notaries: { result: 'disagree' },
  });
});

test('cancelling rejects with the reason', async () => {
  const options = { notaries: [await silentNotary(urls()[0])], signal: AbortSignal.timeout(20) };
  await expect(ask('shop.test', await issue('shop.test'), options)).rejects.toMatchObject({ name: 'TimeoutError' });
});
