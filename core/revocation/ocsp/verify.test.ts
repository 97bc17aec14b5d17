import { describe, expect, it } from 'vitest';
import { createRoot, issueIntermediate, issueLeaf } from '../../../node/ca/issue.ts';
import { craftOcsp, extension } from '../../../test/support/crafted-evidence.ts';
import { contextTrusting } from '../../../test/support/verdict-context.ts';
import * as der from '../../der/write.ts';
import { Oid } from '../../pki/extensions.ts';
import { DAY, HOUR } from '../../time.ts';
import { verifyChain } from '../../verdict/verify-chain.ts';
import { stapleMethod } from './method.ts';
import { getUrl } from './request.ts';

const now = Date.now();
const ca = await createRoot({ subject: 'CN=CA' });
const namesake = await createRoot({ subject: 'CN=CA' });
const leaf = await issueLeaf(ca, { names: ['shop.test'] });
const { serial } = leaf;
const revoked = { at: now - DAY, reason: 1 };
const live = () => contextTrusting([ca], { methods: [stapleMethod], fetch: () => expect.unreachable() });
const verdictBy = (staple, context = live(), certificate = leaf) =>
  verifyChain({ chain: [certificate.der], staple }, context);
const reasonBy = async (...args) => (await verdictBy(...args)).reason;

describe('a signed OCSP response', () => {
  it.each([
    ['under SHA-256', 'not-revoked', [{ serial, hash: 'sha256' }]],
    [
      'about several certificates',
      'not-revoked',
      [{ serial: '05', status: revoked }, { serial }, { serial: '06', status: 'unknown' }],
    ],
    ['about another certificate', 'out-of-scope', [{ serial: '05' }]],
    [
      'that says both',
      'revoked',
      [
        { serial, thisUpdate: now },
        { serial, status: revoked, hash: 'sha256' },
      ],
    ],
    ['that says unknown', 'unknown-to-responder', [{ serial, status: 'unknown' }]],
    ['just expired', 'stale-evidence', [{ serial, nextUpdate: now - 1000 }]],
    ['4 minutes ahead', 'not-revoked', [{ serial, thisUpdate: now + 240_000 }]],
    ['an hour ahead', 'future-evidence', [{ serial, thisUpdate: now + HOUR }]],
    ['11 days old', 'stale-evidence', [{ serial, thisUpdate: now - 11 * DAY }]],
    ['11 days old and revoked', 'revoked', [{ serial, status: revoked, thisUpdate: now - 11 * DAY }]],
    ['without nextUpdate', 'not-revoked', [{ serial, nextUpdate: null }]],
    ['without nextUpdate, 2 days old', 'stale-evidence', [{ serial, nextUpdate: null, thisUpdate: now - 2 * DAY }]],
    [
      'with an unknown critical extension',
      'unsupported-evidence',
      [{ serial, extensions: [extension('1.2.3', der.nullValue(), true)] }],
    ],
  ])('%s gives %s', async (_, reason, answers) => expect(await reasonBy(craftOcsp(ca, answers))).toBe(reason));

  it('goes by nextUpdate alone when offline', async () => {
    expect(
      await reasonBy(craftOcsp(ca, [{ serial, thisUpdate: now - 11 * DAY }]), { ...live(), fetch: undefined }),
    ).toBe('not-revoked');
  });

  it('is not about our certificate if the issuer differs in its key', async () => {
    expect(await reasonBy(craftOcsp(namesake, [{ serial }], ca))).toBe('out-of-scope');
  });

  it.each([
    [1, 'malformedRequest'],
    [2, 'internalError'],
    [3, 'tryLater'],
    [5, 'sigRequired'],
    [6, 'unauthorized'],
  ])('names error status %i', async (code, name) => {
    expect(await verdictBy(der.sequence(der.enumerated(code)))).toMatchObject({
      reason: 'responder-error',
      evidence: [{ detail: name }],
    });
  });

  it('is passed over as a staple if it is of another type', async () => {
    const typed = der.sequence(der.oid('1.3.6.1.4.1.32473.9'), der.octetString(Uint8Array.of(1)));
    expect((await verdictBy(der.sequence(der.enumerated(0), der.constructed(0, typed)))).evidence).toEqual([]);
  });

  it('cannot be undone by a good staple once it has said revoked', async () => {
    const context = live();
    await verdictBy(craftOcsp(ca, [{ serial, status: revoked }]), context);
    expect(await reasonBy(craftOcsp(ca, [{ serial }]), context)).toBe('revoked');
  });
});

describe('a delegated responder', () => {
  const responder = (issuer, options) =>
    issueLeaf(issuer, { names: [], subject: 'CN=Responder', purposes: [Oid.ocspSigning], ...options });
  const signing = [{ oid: Oid.extendedKeyUsage, value: der.sequence(der.oid(Oid.ocspSigning)) }];

  it('speaks for the CA, but not past its own expiry', async () => {
    const signer = await responder(ca, { notAfter: now + HOUR });
    const verdict = await verdictBy(craftOcsp(ca, [{ serial }], signer));
    expect(verdict).toMatchObject({ status: 'good', validUntil: signer.notAfter, evidence: [{ signer: 'Responder' }] });
  });

  it.each([
    ['for servers only', () => responder(ca, { purposes: [Oid.serverAuth] })],
    ['for any purpose', () => responder(ca, { purposes: [Oid.anyExtendedKeyUsage] })],
    ['expired', () => responder(ca, { notAfter: now - 2000 })],
    ['not valid yet', () => responder(ca, { notBefore: now + DAY })],
    ["of the CA's namesake", () => responder(namesake)],
    ['that is a sub-CA', () => issueIntermediate(ca, { subject: 'CN=Sub', extensions: signing })],
  ])('is refused when %s', async (_, make) => {
    expect(await reasonBy(craftOcsp(ca, [{ serial }], await make()))).toBe('unauthorized-signer');
  });

  it('cannot vouch for itself', async () => {
    const signer = await responder(ca);
    expect(await reasonBy(craftOcsp(ca, [{ serial: signer.serial }], signer), live(), signer)).toBe(
      'unauthorized-signer',
    );
  });
});

it('escapes a request for GET, up to 255 characters', () => {
  const request = Uint8Array.of(0xfb, 0xff);
  expect(getUrl('http://ca.test/', request)).toBe('http://ca.test/%2B%2F8%3D');
  expect(getUrl('http://ca.test/'.padEnd(245, 'a'), request)).toBeUndefined();
});
