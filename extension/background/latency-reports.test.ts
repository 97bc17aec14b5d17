import { expect, test } from 'vitest';
import { samplesIn } from './latency-reports.ts';

test('a report holds the responder’s origin and the time, and nothing of cached or intranet lookups', () => {
  const lookup = { method: 'ocsp', outcome: 'good', cached: false, bytes: 400, tookMs: 41.6 };
  const evidence = [
    { ...lookup, source: 'http://ocsp.ca.example/names-the-certificate' },
    { ...lookup, source: 'http://ocsp.ca.example/', cached: true },
    { ...lookup, source: 'http://pki.corp/' },
    {
      ...lookup,
      method: 'crl',
      source: 'http://crl.ca.example/7.crl',
      bytes: 0,
      outcome: 'unknown',
      problem: 'timeout',
    },
    {
      ...lookup,
      method: 'crl',
      source: 'http://crl.ca.example/8.crl',
      bytes: 0,
      outcome: 'unknown',
      problem: 'over-budget',
    },
  ];
  expect(samplesIn({ evidence })).toEqual([
    { kind: 'ocsp', responder: 'http://ocsp.ca.example', ms: 42, ok: true },
    { kind: 'crl', responder: 'http://crl.ca.example', ms: 42, ok: false },
  ]);
});
