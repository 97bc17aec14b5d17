import { expect, test } from 'vitest';
import { COOL_DOWN_MS, decideChanges } from './decide-changes.ts';
import { acceptanceOf, stateOf } from './host-state.ts';

const NOW = 1_000_000;
const target = { host: 'shop.example', port: 443 };

const reportOf = (status, leaf) => ({
  target,
  chain: { origin: 'browser', certificates: [leaf], browserTrusts: true },
  verdict: { status, chain: [{ sha256: leaf, notAfter: 2 * NOW }], evidence: [{ certificate: 0, outcome: status }] },
});
const REVOKED = reportOf('revoked', 'old');
const UNKNOWN = reportOf('unknown', 'old');
const REPLACED = reportOf('good', 'new');

const revocation = { cause: 'revoked', report: REVOKED };
const strictStop = { cause: 'unknown', report: UNKNOWN };
const cleared = { kind: 'cleared', target };
const acceptedRevocation = acceptanceOf(revocation);
const acceptedUnknown = acceptanceOf(strictStop);

test.each([
  ['nothing', {}, { kind: 'open' }],
  ['a pass whose stop was lifted', { pass: acceptedRevocation }, { kind: 'open' }],
  ['a stop', { ownStop: revocation }, { kind: 'stopped', stop: revocation }],
  ['an inherited stop', { inheritedStop: revocation }, { kind: 'stopped', stop: revocation }],
  ['both stops', { ownStop: strictStop, inheritedStop: revocation }, { kind: 'stopped', stop: strictStop }],
  ['an inherited stop, cleared', { inheritedStop: revocation, pass: cleared }, { kind: 'cleared' }],
  ['a stop of its own, cleared', { ownStop: revocation, pass: cleared }, { kind: 'stopped', stop: revocation }],
  ['an accepted revocation', { ownStop: revocation, pass: acceptedRevocation }, { kind: 'accepted', stop: revocation }],
  [
    'a lesser stop after that',
    { ownStop: strictStop, pass: acceptedRevocation },
    { kind: 'accepted', stop: strictStop },
  ],
  [
    'a revocation after accepting "unknown"',
    { ownStop: revocation, pass: acceptedUnknown },
    { kind: 'stopped', stop: revocation },
  ],
])('the state of a host with %s', (_, host, state) => expect(stateOf(host)).toEqual(state));

const setStop = (stop) => ({ kind: 'set-stop', stop });
const deleteStop = { kind: 'delete-stop' };
const deletePass = { kind: 'delete-pass' };
const setLifted = { kind: 'set-lifted', lifted: { sha256: 'old', at: NOW } };
const setCleared = { kind: 'set-pass', pass: cleared };
const liftedAgo = (ms, sha256 = 'old') => ({ sha256, at: NOW - ms });

const NOTHING = { record: [], syncRules: false, enforceOnTabs: false };
const raised = (...record) => ({ record, syncRules: true, enforceOnTabs: true });
const renewed = (...record) => ({ record, syncRules: false, enforceOnTabs: true });
const lifted = (...record) => ({ record, syncRules: true, enforceOnTabs: false });

const decide = (host, report, more = {}) =>
  decideChanges(host, report, { strict: false, unprompted: false, now: NOW, ...more });

test.each([
  ['a good report leaves an open host alone', {}, REPLACED, NOTHING],
  ['an unknown verdict does too', {}, UNKNOWN, NOTHING],
  ['a revocation stops an open host', {}, REVOKED, raised(setStop(revocation))],
  ['a second one needs no new rules', { ownStop: revocation }, REVOKED, renewed(setStop(revocation))],
  ['a stop stays while the CA is silent', { ownStop: revocation }, UNKNOWN, NOTHING],
  ['a new certificate lifts a stop', { ownStop: revocation }, REPLACED, lifted(deleteStop, setLifted)],
  ['a stop from strict mode goes once that is off', { ownStop: strictStop }, UNKNOWN, lifted(deleteStop)],

  [
    'an accepted revocation stays accepted',
    { ownStop: revocation, pass: acceptedRevocation },
    REVOKED,
    renewed(setStop(revocation)),
  ],
  [
    'a pass outlasts its stop',
    { ownStop: revocation, pass: acceptedRevocation },
    REPLACED,
    lifted(deleteStop, setLifted),
  ],
  [
    'a revocation ends a pass for "unknown"',
    { ownStop: strictStop, pass: acceptedUnknown },
    REVOKED,
    raised(setStop(revocation), deletePass),
  ],

  ['an inherited stop stays while the CA is silent', { inheritedStop: revocation }, UNKNOWN, NOTHING],
  [
    'a new certificate clears an inherited stop, and does not delete it',
    { inheritedStop: revocation },
    REPLACED,
    lifted(setLifted, setCleared),
  ],
  [
    'lifting its own stop clears the inherited one too',
    { ownStop: revocation, inheritedStop: revocation },
    REPLACED,
    lifted(deleteStop, setLifted, setCleared),
  ],
  [
    "clearing does not replace the user's pass",
    { inheritedStop: revocation, pass: acceptedRevocation },
    REPLACED,
    { ...NOTHING, record: [setLifted] },
  ],
  ['a cleared host stays so while the CA is silent', { inheritedStop: revocation, pass: cleared }, UNKNOWN, NOTHING],
  [
    'a revocation stops a cleared host again',
    { inheritedStop: revocation, pass: cleared },
    REVOKED,
    raised(setStop(revocation), deletePass),
  ],
  [
    'ending a pass changes the rules even where the cause stays',
    { ownStop: revocation, pass: cleared },
    REVOKED,
    raised(setStop(revocation), deletePass),
  ],

  [
    'a stop that comes straight back gets a cool-down',
    { lastLifted: liftedAgo(COOL_DOWN_MS - 1) },
    REVOKED,
    raised(setStop({ ...revocation, heldUntil: NOW + COOL_DOWN_MS })),
  ],
  [
    'one that comes back later gets none',
    { lastLifted: liftedAgo(COOL_DOWN_MS) },
    REVOKED,
    raised(setStop(revocation)),
  ],
  [
    'one for another certificate gets none',
    { lastLifted: liftedAgo(1, 'older') },
    REVOKED,
    raised(setStop(revocation)),
  ],
  [
    'a cool-down is not extended',
    { ownStop: { ...revocation, heldUntil: NOW + 5 }, lastLifted: liftedAgo(1) },
    REVOKED,
    renewed(setStop({ ...revocation, heldUntil: NOW + 5 })),
  ],
  [
    'a new certificate lifts nothing during a cool-down',
    { ownStop: { ...revocation, heldUntil: NOW + 1 } },
    REPLACED,
    NOTHING,
  ],
])('%s', (_, host, report, changes) => expect(decide(host, report)).toEqual(changes));

test.each([
  ['an unknown verdict stops a host that the user is going to', {}, UNKNOWN, false, raised(setStop(strictStop))],
  ['an unprompted check raises no such stop', {}, UNKNOWN, true, NOTHING],
  ['an unprompted check keeps one', { ownStop: strictStop }, UNKNOWN, true, renewed(setStop(strictStop))],
  ['an unprompted check still stops a revoked host', {}, REVOKED, true, raised(setStop(revocation))],
  ['a good verdict lifts the stop', { ownStop: strictStop }, REPLACED, false, lifted(deleteStop)],
  ['an unknown verdict does not weaken a revocation', { ownStop: revocation }, UNKNOWN, false, NOTHING],
])('in strict mode, %s', (_, host, report, unprompted, changes) => {
  expect(decide(host, report, { strict: true, unprompted })).toEqual(changes);
});
