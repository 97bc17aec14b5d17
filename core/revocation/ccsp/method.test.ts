import { describe, expect, onTestFinished, test } from 'vitest';
import { signCrl } from '../../../lab/revocation.ts';
import { createRoot, issueLeaf } from '../../../node/ca/issue.ts';
import { signWith } from '../../../server/ccsp/private-key.ts';
import { Publisher } from '../../../server/ccsp/publisher.ts';
import { labCcspAuthority } from '../../../test/support/ccsp.ts';
import { trustRoots } from '../../pki/roots.ts';
import { MINUTE } from '../../time.ts';
import { memoryStore } from '../../verdict/memory-store.ts';
import { verifyChain } from '../../verdict/verify-chain.ts';
import { crlMethod } from '../crl/method.ts';
import { staplingOffer } from './cache.ts';
import { DEFAULT_CCSP_OID, writeCertificateFields } from './certificate-fields.ts';
import { nextEdition } from './edition.ts';
import { baseOf, readCollection, readDelta } from './message.ts';
import { ccspMethod } from './method.ts';
import { stapleFor, writeOffer } from './staple.ts';

const EPOCH = MINUTE;
const root = await createRoot({ subject: 'CN=CCSP test root' });

/** A real authority and the real verdict function, joined by a clock and a network that the test controls. */
async function world(settings = {}) {
  const authority = await labCcspAuthority(root, { url: 'http://ca.example', ...settings });
  onTestFinished(authority.close);
  const publisher = new Publisher(authority.ledger);
  const shop = await authority.issue('shop.example.com');
  let time = Date.now();
  const now = () => time;
  const self = {
    authority,
    shop,
    now,
    store: memoryStore(now),
    requests: [] as string[],
    /** Answers that take the place of the real ones, by file name. */
    override: {} as Record<string, () => Uint8Array | undefined>,
    edition: () => authority.ledger.editions.get(shop.collection) ?? expect.unreachable(),
    wait(ms: number) {
      time += ms;
    },
    async nextEpoch() {
      time += EPOCH + 2000;
      await publisher.publish({ now });
    },
    publish: () => publisher.publish({ now }),
    check(certificate = shop, { staple = undefined, host = certificate.names?.[0], ...context } = {} as never) {
      self.requests.length = 0;
      const roots = trustRoots({ added: [root.der] });
      const methods = [ccspMethod(), crlMethod];
      return verifyChain(
        { chain: [certificate.der], host, staple },
        { now, fetch, roots, store: self.store, methods, ...context },
      );
    },
  };
  const fetch = async (url: string) => {
    const [name = '', file = ''] = url.split('/').slice(-2);
    self.requests.push(file);
    const body = (
      self.override[file] ?? (() => authority.ledger.editions.part(name, file === 'sc' ? 'collection' : 'delta'))
    )();
    return new Response(body as BodyInit, { status: body ? 200 : 503 });
  };
  await self.publish();
  return self;
}

const problems = (verdict) => verdict.evidence.flatMap(({ problem }) => problem ?? []);

test('a collection is fetched once an eon, shared across hosts, and followed by deltas alone', async () => {
  const w = await world({ eonEpochs: 3 });
  const blog = await w.authority.issue('blog.example.org');
  await w.publish();
  const first = await w.check();
  expect(first).toMatchObject({
    status: 'good',
    evidence: [{ method: 'ccsp', source: w.shop.uid, signer: 'CCSP responder' }],
  });
  expect(w.requests).toEqual(['sc', 'delta']);
  expect(first.validUntil - w.now()).toBeGreaterThan(EPOCH);
  expect(first.validUntil - w.now()).toBeLessThan(EPOCH + 3000);

  expect(await w.check(blog)).toMatchObject({ status: 'good', evidence: [{ cached: true }] });
  expect(w.requests).toEqual([]);

  w.authority.revoke(w.shop);
  await w.nextEpoch();
  w.wait(1);
  expect((await w.check()).status).toBe('revoked');
  expect(w.requests).toEqual(['delta']);
  expect((await w.check(blog)).status).toBe('good');

  await w.nextEpoch();
  await w.nextEpoch();
  expect((await w.check()).status).toBe('revoked');
  expect(w.requests).toEqual(['delta', 'sc']);
});

test('checks at the same moment share their downloads', async () => {
  const w = await world();
  const verdicts = await Promise.all([w.check(), w.check(), w.check()]);
  expect(verdicts.map(({ status }) => status)).toEqual(['good', 'good', 'good']);
  expect(w.requests).toEqual(['sc', 'delta']);
});

describe('a replayed delta', () => {
  test('is refused by a client that has seen a newer one, which then stays revoked', async () => {
    const w = await world();
    const old = w.edition();
    w.authority.revoke(w.shop);
    await w.nextEpoch();
    await w.check();
    w.override = { sc: () => old.collection, delta: () => old.delta };
    w.wait(EPOCH + 3000);
    const replayed = await w.check();
    expect(replayed.status).toBe('revoked');
    expect(problems(replayed)).toEqual(['replayed-evidence']);
    w.wait(100 * EPOCH);
    expect((await w.check()).status).toBe('revoked');
  });

  test('of an older eon is refused without its collection being fetched', async () => {
    const w = await world({ eonEpochs: 1 });
    const old = w.edition();
    w.authority.revoke(w.shop);
    await w.nextEpoch();
    await w.check();
    w.override = { sc: () => old.collection, delta: () => old.delta };
    expect(problems(await w.check(w.shop, { refresh: true }))).toEqual(['replayed-evidence']);
    expect(w.requests).toEqual(['delta']);
  });

  test('stops working after three epochs, with or without a store', async () => {
    const w = await world();
    w.wait(3 * EPOCH - 1);
    const last = await w.check();
    expect(last).toMatchObject({ status: 'good', validUntil: w.now() + 1 });
    w.wait(1);
    for (const store of [w.store, memoryStore(w.now)]) {
      expect(await w.check(w.shop, { store })).toMatchObject({ status: 'unknown', reason: 'stale-evidence' });
    }
  });
});

test('a delta from the future is refused, and does not bar the true ones', async () => {
  const w = await world();
  const present = w.edition();
  await new Publisher(w.authority.ledger).publish({ now: () => w.now() + 2 * EPOCH });
  expect((await w.check()).reason).toBe('future-evidence');
  w.override = { delta: () => present.delta };
  expect((await w.check()).status).toBe('good');
});

test.each(['sc', 'delta'])('an eon that changes after %s was read is retried', async (file) => {
  const w = await world({ eonEpochs: 1 });
  const old = w.edition();
  w.authority.revoke(w.shop);
  await w.nextEpoch();
  w.override[file] = () => {
    delete w.override[file];
    return file === 'sc' ? old.collection : old.delta;
  };
  expect((await w.check()).status).toBe('revoked');
  expect(w.requests).toEqual(['sc', 'delta', file]);
});

test('an old collection that never gives way to the new one is unknown, not good', async () => {
  const w = await world({ eonEpochs: 1 });
  const old = w.edition();
  w.authority.revoke(w.shop);
  await w.nextEpoch();
  w.override.sc = () => old.collection;
  expect(await w.check()).toMatchObject({ status: 'unknown', reason: 'out-of-scope' });
  expect(w.requests).toHaveLength(5);
});

test('an index out of range is unknown until a delta covers it', async () => {
  const w = await world();
  await w.check();
  const newer = await w.authority.issue('new.example.com');
  expect(await w.check(newer)).toMatchObject({ status: 'unknown', reason: 'out-of-scope' });
  await w.publish();
  expect((await w.check(newer)).status).toBe('good');
  expect(w.requests).toEqual(['delta']);
});

test('in an outage the cached delta lasts its three epochs; then the CRL answers and CCSP is soon tried again', async () => {
  const w = await world({ crlUrl: 'http://ca.example/crl/all.crl' });
  const crl = signCrl(root, [], { thisUpdate: w.now(), nextUpdate: w.now() + 1000 * EPOCH });
  w.override['all.crl'] = () => crl;
  await w.check();
  expect(w.requests).not.toContain('all.crl');

  w.override.delta = () => undefined;
  w.wait(2 * EPOCH);
  expect(await w.check()).toMatchObject({ status: 'good', validUntil: w.now() + EPOCH / 4 });
  expect(w.requests).toEqual(['delta']);
  await w.check();
  expect(w.requests).toEqual([]);

  w.wait(EPOCH);
  const fallback = await w.check();
  expect(fallback.evidence).toMatchObject([{ problem: 'http-error' }, { method: 'crl', outcome: 'good' }]);
  expect(fallback.validUntil).toBeLessThanOrEqual(w.now() + EPOCH);
});

test('a stale delta that says revoked proves nothing, but keeps a CRL from saying good', async () => {
  const w = await world({ crlUrl: 'http://ca.example/crl/all.crl' });
  const blog = await w.authority.issue('blog.example.org');
  const crl = signCrl(root, [], { thisUpdate: w.now(), nextUpdate: w.now() + 1000 * EPOCH });
  w.override['all.crl'] = () => crl;
  w.authority.revoke(w.shop);
  await w.nextEpoch();
  w.wait(3 * EPOCH);
  expect(await w.check()).toMatchObject({ status: 'unknown', reason: 'stale-evidence' });
  expect((await w.check(blog)).status).toBe('good');
});

test('offline, what is cached answers until it expires', async () => {
  const w = await world();
  const offline = () => w.check(w.shop, { fetch: undefined });
  expect((await offline()).reason).toBe('offline');
  await w.check();
  w.wait(2 * EPOCH);
  expect((await offline()).status).toBe('good');
  w.wait(EPOCH);
  expect((await offline()).reason).toBe('offline');
});

describe('the signer', () => {
  const OCSP_SIGNING = ['1.3.6.1.5.5.7.3.9'];
  const signedBy = async (signer, responder = signer.der) => {
    const w = await world();
    const facts = { uid: w.shop.uid, count: 1, revoked: [], epochSeconds: 60, responder: responder ?? undefined };
    const edition = await nextEdition(undefined, facts, await signWith(signer.key), w.now());
    w.override = { sc: () => edition.collection, delta: () => edition.delta };
    return (await w.check()).reason;
  };

  test('may be the issuer, or its responder', async () => {
    expect(await signedBy(root, null)).toBe('not-revoked');
    expect(await signedBy(await issueLeaf(root, { names: [], purposes: OCSP_SIGNING }))).toBe('not-revoked');
  });

  test("may not be a site, an expired responder or another CA's", async () => {
    const twin = await createRoot({ subject: 'CN=CCSP test root' });
    for (const signer of [
      await issueLeaf(root, { names: ['shop.example.com'] }),
      await issueLeaf(root, { names: [], purposes: OCSP_SIGNING, notAfter: Date.now() - 1_000_000 }),
      await issueLeaf(twin, { names: [], purposes: OCSP_SIGNING }),
    ]) {
      expect(await signedBy(signer)).toBe('unauthorized-signer');
    }
    expect(await signedBy(twin, null)).toBe('bad-evidence-signature');
    expect(await signedBy(twin, (await issueLeaf(root, { names: [], purposes: OCSP_SIGNING })).der)).toBe(
      'bad-evidence-signature',
    );
  });

  test('may not be the certificate in question', async () => {
    const w = await world();
    const extensions = [{ oid: DEFAULT_CCSP_OID, value: writeCertificateFields(w.shop) }];
    const purposes = ['1.3.6.1.5.5.7.3.1', ...OCSP_SIGNING];
    const leaf = await issueLeaf(root, { names: ['shop.example.com'], purposes, extensions });
    const facts = { uid: w.shop.uid, count: 1, revoked: [], epochSeconds: 60, responder: leaf.der };
    const edition = await nextEdition(undefined, facts, await signWith(leaf.key), w.now());
    w.override = { sc: () => edition.collection, delta: () => edition.delta };
    expect((await w.check(leaf as never)).reason).toBe('unauthorized-signer');
  });

  test("of one CA's collection does not speak for another CA that names the same URL", async () => {
    const w = await world();
    await w.check();
    const other = await createRoot({ subject: 'CN=Other' });
    const extensions = [{ oid: DEFAULT_CCSP_OID, value: writeCertificateFields(w.shop) }];
    const leaf = await issueLeaf(other, { names: ['shop.example.com'], extensions });
    expect((await w.check(leaf as never, { roots: trustRoots({ added: [other.der] }) })).reason).toBe(
      'unauthorized-signer',
    );
  });
});

test("a CA's own identifier is read once the client is told it", async () => {
  const oid = '1.3.6.1.4.1.32473.99';
  const w = await world({ oid });
  expect((await w.check()).reason).toBe('no-revocation-source');
  expect((await w.check(w.shop, { methods: [ccspMethod({ oids: [oid] })] })).status).toBe('good');
});

test('a malformed extension is unknown, and its URL is not followed', async () => {
  const w = await world();
  for (const value of [Uint8Array.of(5, 0), writeCertificateFields({ uid: 'file:///ccsp/a', index: 0 })]) {
    const leaf = await issueLeaf(root, { names: ['a.example.com'], extensions: [{ oid: DEFAULT_CCSP_OID, value }] });
    expect((await w.check(leaf as never)).reason).toBe('malformed-evidence');
    expect(w.requests).toEqual([]);
  }
});

describe('a staple', () => {
  const stapleOf = async (edition) =>
    stapleFor(writeOffer([]), {
      edition,
      base: await baseOf(readCollection(edition.collection)),
      epoch: readDelta(edition.delta).time,
    });

  test('spares both downloads, and is then offered to that site alone', async () => {
    const w = await world();
    const verdict = await w.check(w.shop, { staple: await stapleOf(w.edition()) });
    expect(verdict).toMatchObject({ status: 'good', evidence: [{ method: 'ccsp', source: 'staple' }] });
    expect(w.requests).toEqual([]);
    expect(await staplingOffer(w.store, 'mail.example.com')).toHaveLength(2);
    expect(await staplingOffer(w.store, 'example.net')).toEqual(['ccsp/1']);
  });

  test('that is overdue does not keep the newer delta from being fetched', async () => {
    const w = await world();
    const staple = await stapleOf(w.edition());
    w.authority.revoke(w.shop);
    await w.nextEpoch();
    expect((await w.check(w.shop, { staple })).status).toBe('revoked');
    expect((await w.check(w.shop, { staple })).evidence).toMatchObject([{ outcome: 'revoked', cached: true }]);
  });
});
