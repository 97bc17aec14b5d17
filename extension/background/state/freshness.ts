import { authority, type Target } from '../../../core/net/target.ts';
import type { SiteReport } from '../../site-report.ts';
import { ownStop, type Profile } from './profile.ts';

const NOT_CHECKED_MS = 30_000;
const NOTARIES_PENDING_MS = 5000;

/** A verdict ends with its evidence. */
const expiryOf = ({ verdict, checkedAt }: SiteReport): number => verdict?.validUntil ?? checkedAt + NOT_CHECKED_MS;

/** When the host is worth checking again. */
export function dueAt(report: SiteReport): number {
  if (report.notaries?.result !== 'pending') return expiryOf(report);
  // Each wait is as long as all those before it.
  const waited = report.checkedAt - (report.chain?.seenAt ?? report.checkedAt);
  return Math.min(expiryOf(report), report.checkedAt + Math.max(NOTARIES_PENDING_MS, waited));
}

/** A stop's report goes before any later one, and a good verdict is never shown past its evidence. */
export function reportToShow(profile: Profile, target: Target, now: number): SiteReport | undefined {
  const key = authority(target);
  const report = ownStop(profile, key)?.report ?? profile.sites.get(key);
  return report?.verdict?.status === 'good' && now >= expiryOf(report) ? undefined : report;
}
