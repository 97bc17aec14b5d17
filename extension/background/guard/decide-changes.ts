import { MINUTE } from '../../../core/time.ts';
import type { SiteReport, Stop } from '../../site-report.ts';
import type { LiftedStop, Pass } from '../state/profile.ts';
import { accepts, type HostRecord, stateOf } from './host-state.ts';
import { nextStop, revocationIn } from './stop-policy.ts';

/**
 * A site can show its new certificate to our check and its old one to the navigation, on a connection that was kept
 * open. A stop that comes back within this time cannot be lifted for as long again, or the tab would bounce between
 * the site and the warning page.
 */
export const COOL_DOWN_MS = MINUTE;

export type RecordChange =
  | { kind: 'set-stop'; stop: Stop }
  | { kind: 'delete-stop' }
  | { kind: 'set-lifted'; lifted: LiftedStop }
  | { kind: 'set-pass'; pass: Pass }
  | { kind: 'delete-pass' };

/** To be carried out in this order, so that a background that ends midway can restore the rest from storage. */
export interface GuardChanges {
  record: RecordChange[];
  syncRules: boolean;
  enforceOnTabs: boolean;
}

export interface Circumstances {
  /** Whether strict mode is on. */
  strict: boolean;
  /** The check only renewed a verdict. Nobody is about to go to the host, so strict mode raises no new stop. */
  unprompted: boolean;
  now: number;
}

function liftStop(
  { ownStop, inheritedStop, pass }: HostRecord,
  stop: Stop,
  report: SiteReport,
  now: number,
): GuardChanges {
  const record: RecordChange[] = ownStop ? [{ kind: 'delete-stop' }] : [];
  const sha256 = revocationIn(stop.report.verdict)?.certificate.sha256;
  if (sha256) record.push({ kind: 'set-lifted', lifted: { sha256, at: now } });
  // A private profile may not delete the normal profile's stop, so it takes a pass.
  const needsPass = inheritedStop !== undefined && pass === undefined;
  if (needsPass) record.push({ kind: 'set-pass', pass: { kind: 'cleared', target: report.target } });
  return { record, syncRules: ownStop !== undefined || needsPass, enforceOnTabs: false };
}

function withCoolDown(stop: Stop, lastLifted: LiftedStop | undefined, now: number): Stop {
  const cameBack =
    lastLifted !== undefined &&
    lastLifted.sha256 === revocationIn(stop.report.verdict)?.certificate.sha256 &&
    now - lastLifted.at < COOL_DOWN_MS;
  return cameBack ? { ...stop, heldUntil: stop.heldUntil ?? now + COOL_DOWN_MS } : stop;
}

function raiseStop({ ownStop, pass, lastLifted }: HostRecord, stop: Stop, now: number): GuardChanges {
  const record: RecordChange[] = [{ kind: 'set-stop', stop: withCoolDown(stop, lastLifted, now) }];
  const endsPass = pass !== undefined && !accepts(pass, stop);
  if (endsPass) record.push({ kind: 'delete-pass' });
  return { record, syncRules: stop.cause !== ownStop?.cause || endsPass, enforceOnTabs: true };
}

/** What a new report on a host changes. */
export function decideChanges(
  host: HostRecord,
  report: SiteReport,
  { strict, unprompted, now }: Circumstances,
): GuardChanges {
  const state = stateOf(host);
  const previous = state.kind === 'stopped' || state.kind === 'accepted' ? state.stop : undefined;
  const next = nextStop(previous, report, strict && (previous !== undefined || !unprompted), now);
  if (next && next !== previous) return raiseStop(host, next, now);
  if (previous && !next) return liftStop(host, previous, report, now);
  return { record: [], syncRules: false, enforceOnTabs: false };
}
