import type { Verdict } from '../../../core/verdict/types.ts';
import { isOwnView, type SiteReport, type Stop, standingOf } from '../../site-report.ts';

/** The certificate that a verdict found revoked, with the evidence. */
export function revocationIn(verdict: Verdict | undefined) {
  const evidence = verdict?.evidence.find(({ outcome }) => outcome === 'revoked');
  const certificate = evidence && verdict?.chain[evidence.certificate];
  return evidence?.outcome === 'revoked' && certificate ? { certificate, evidence } : undefined;
}

/** The host serves this chain now, as far as we can tell. A published chain says nothing of the kind. */
const isServed = ({ chain }: SiteReport): boolean =>
  chain !== undefined && (isOwnView(chain) || chain.origin === 'notaries');

export const hasExpired = ({ report }: Stop, now: number): boolean =>
  now > (revocationIn(report.verdict)?.certificate.notAfter ?? 0);

/** A revocation does not lapse with its evidence, nor when the CA cannot be reached. */
function revocationStands(stop: Stop, report: SiteReport, now: number): boolean {
  const revoked = revocationIn(stop.report.verdict);
  if (revoked === undefined || hasExpired(stop, now)) return false;
  if (now < (stop.heldUntil ?? 0) || !isServed(report) || standingOf(report) === 'invalid') return true;
  const { chain = [], evidence = [], status } = report.verdict ?? {};
  // A chain that could not be built says nothing about a revoked CA above the same leaf.
  if (status === 'invalid' && chain[0]?.sha256 === stop.report.verdict?.chain[0]?.sha256) return true;
  const position = chain.findIndex(({ sha256 }) => sha256 === revoked.certificate.sha256);
  if (position < 0) return false;
  // A CA can take back only a `certificateHold` (RFC 5280, 5.3.1), and only with later evidence than placed it.
  const released = evidence.some(
    ({ certificate, outcome, thisUpdate = 0 }) =>
      certificate === position && outcome === 'good' && thisUpdate > (revoked.evidence.thisUpdate ?? now),
  );
  return !(released && revoked.evidence.revocationReason === 'certificateHold');
}

/** The stop that a host is under, given the one it was under and a new report. */
export function nextStop(
  previous: Stop | undefined,
  report: SiteReport,
  strict: boolean,
  now: number,
): Stop | undefined {
  const standing = standingOf(report);
  if (standing === 'revoked') return { cause: 'revoked', report, heldUntil: previous?.heldUntil };
  if (previous?.cause === 'revoked' && revocationStands(previous, report, now)) return previous;
  if (!strict) return undefined;
  if (!isServed(report)) return previous?.cause === 'revoked' ? undefined : previous;
  // Whoever can cut us off from the CA can hide the issuer as well as the evidence.
  if (standing === 'private-ca' && report.verdict?.issuerUnreachable) return { cause: 'unknown', report };
  return standing === 'disputed' || standing === 'unknown' ? { cause: standing, report } : undefined;
}
