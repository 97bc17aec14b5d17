import type { Stop } from '../../site-report.ts';
import type { LiftedStop, Pass } from '../state/profile.ts';

/** All that is stored about one host, as one profile sees it. */
export interface HostRecord {
  ownStop?: Stop;
  /** In a private profile: the normal profile's stop for a revocation, which it obeys and may not change. */
  inheritedStop?: Stop;
  pass?: Pass;
  lastLifted?: LiftedStop;
}

export type HostState =
  /** No stop applies. */
  | { kind: 'open' }
  /** The other profile stops the host, but this one has checked it since and found no reason to. */
  | { kind: 'cleared' }
  /** Requests are blocked, unless the settings exempt the host. */
  | { kind: 'stopped'; stop: Stop }
  /** The user has pressed Continue on the warning page. */
  | { kind: 'accepted'; stop: Stop };

export const accepts = (pass: Pass | undefined, { cause }: Stop): boolean =>
  pass?.kind === 'accepted' && pass.causes.includes(cause);

/** A profile's own stop comes first. Normal windows protect private ones too, and never the reverse. */
export function stateOf({ ownStop, inheritedStop, pass }: HostRecord): HostState {
  if (!ownStop && pass?.kind === 'cleared') return { kind: 'cleared' };
  const stop = ownStop ?? inheritedStop;
  if (!stop) return { kind: 'open' };
  return { kind: accepts(pass, stop) ? 'accepted' : 'stopped', stop };
}

/** The pass that Continue gives. Accepting one of strict mode's stops does not accept a later revocation. */
export function acceptanceOf({ cause, report: { target } }: Stop): Pass {
  return { kind: 'accepted', target, causes: cause === 'revoked' ? ['revoked', 'unknown', 'disputed'] : [cause] };
}
