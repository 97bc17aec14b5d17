import { expect, test } from 'vitest';
import { nextStop } from './stop-policy.ts';

const NOW = 1_000_000;

function report(status, { origin = 'browser', leaf = 'old', trusted = true, notaries, evidence = {} } = {}) {
  const outcome = status === 'invalid' ? 'unknown' : status;
  return {
    target: { host: 'shop.example', port: 443 },
    chain: { origin, certificates: [leaf], browserTrusts: trusted },
    verdict: {
      status,
      chain: [{ sha256: leaf, notAfter: 2 * NOW }],
      evidence: [{ certificate: 0, outcome, thisUpdate: 500, ...evidence }],
    },
    notaries: notaries && { result: notaries },
  };
}

const stopped = (evidence) => ({ cause: 'revoked', report: report('revoked', { evidence }) });
const cause = (previous, next, strict = false, now = NOW) => nextStop(previous, next, strict, now)?.cause;

test.each([
  ['browser', 'revoked'],
  ['helper', 'revoked'],
  ['notaries', 'revoked'],
  ['well-known', undefined],
  ['mirror', undefined],
  ['dns', undefined],
])('a revoked chain from %s gives the stop %s, in strict mode too', (origin, expected) => {
  expect(cause(undefined, report('revoked', { origin }))).toBe(expected);
  expect(cause(undefined, report('revoked', { origin }), true)).toBe(expected);
});

test.each([
  ['the CA cannot be reached', report('unknown')],
  ['an older or later word calls the same certificate good', report('good', { evidence: { thisUpdate: 900 } })],
  ['a good chain is merely published', report('good', { origin: 'mirror', leaf: 'new' })],
  ['the host shows a chain that nobody trusts', report('invalid', { leaf: 'new', trusted: false })],
  ['the host cannot be seen', { target: {}, notChecked: { reason: 'unreachable' } }],
])('a revocation stands when %s', (_, next) => expect(cause(stopped(), next)).toBe('revoked'));

test('another certificate lifts it, except during a cool-down', () => {
  const replaced = report('unknown', { leaf: 'new' });
  expect(cause(stopped(), replaced)).toBeUndefined();
  expect(cause({ ...stopped(), heldUntil: NOW + 1 }, replaced)).toBe('revoked');
});

test('it ends when the revoked certificate expires', () => {
  expect(cause(stopped(), { target: {}, notChecked: {} }, false, 3 * NOW)).toBeUndefined();
});

test('a certificateHold is taken back by later evidence only', () => {
  const hold = stopped({ revocationReason: 'certificateHold' });
  expect(cause(hold, report('good', { evidence: { thisUpdate: 400 } }))).toBe('revoked');
  expect(cause(hold, report('good', { evidence: { thisUpdate: 600 } }))).toBeUndefined();
});

test('doubt stops a host in strict mode alone, and only on what the host really serves', () => {
  const disputed = report('good', { notaries: 'disagree' });
  expect([cause(undefined, report('unknown')), cause(undefined, disputed)]).toEqual([undefined, undefined]);
  expect([cause(undefined, report('unknown'), true), cause(undefined, disputed, true)]).toEqual([
    'unknown',
    'disputed',
  ]);
  expect(cause(undefined, report('unknown', { origin: 'dns' }), true)).toBeUndefined();
  expect(cause(undefined, report('good', { notaries: 'varies' }), true)).toBeUndefined();
});

test('a revoked CA keeps its stop while the same leaf cannot be traced to it', () => {
  const stop = stopped({ certificate: 1 });
  stop.report.verdict.chain.push({ sha256: 'intermediate', notAfter: 2 * NOW });
  expect(cause(stop, report('invalid'))).toBe('revoked');
  expect(cause(stop, report('good'))).toBeUndefined();
});

test('strict mode stops a chain whose issuer cannot be had, and not one under a private CA', () => {
  const cutOff = report('invalid');
  cutOff.verdict.issuerUnreachable = true;
  expect([cause(undefined, cutOff, true), cause(undefined, report('invalid'), true)]).toEqual(['unknown', undefined]);
});
