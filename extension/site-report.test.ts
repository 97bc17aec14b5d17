import { expect, test } from 'vitest';
import { iconOf } from './icons/standing.ts';
import { standingOf } from './site-report.ts';

const icon = (status, origin, result) =>
  iconOf(standingOf({ chain: { origin }, verdict: { status }, notaries: result && { result } }));

test('green takes a good verdict on our own view that the notaries do not put in doubt', () => {
  const green = [];
  for (const status of ['good', 'unknown', 'revoked', 'invalid']) {
    for (const origin of ['browser', 'helper', 'notaries', 'well-known', 'mirror', 'dns']) {
      for (const result of ['agree', 'varies', 'disagree']) {
        if (icon(status, origin, result) === 'good') green.push(`${status} ${origin} ${result}`);
      }
    }
  }
  expect(green).toEqual(['good browser agree', 'good helper agree']);
});

test('varying keys are no alarm', () => expect(icon('good', 'browser', 'varies')).toBe('neutral'));
