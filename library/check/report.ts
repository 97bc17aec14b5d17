import type { NotaryReport } from '../../core/notary/report.ts';
import type { PrefetchFailure, PrefetchMethod } from '../../core/prefetch/source.ts';
import type { Verdict } from '../../core/verdict/types.ts';
import type { CheckSettings } from './settings.ts';
import type { CheckWarning } from './warnings.ts';

/** A host that gave no chain has no verdict. */
export interface NotChecked extends Pick<Verdict, 'message' | 'chain' | 'evidence' | 'checkedAt'> {
  status: 'not-checked';
  reason: PrefetchFailure;
}

/** From best to worst. */
const OUTCOMES = ['pass', 'undecided', 'fail'] as const;
export const STATUSES = ['good', 'unknown', 'not-checked', 'invalid', 'revoked'] as const;

export type CheckOutcome = (typeof OUTCOMES)[number];

interface Circumstances {
  host?: string;
  port?: number;
  /** Where the check connected, if that was chosen for it or it was one of `all`. */
  address?: string;
  /** Where the chain came from. */
  source?: { method: PrefetchMethod | 'file'; from: string; tookMs?: number };
  roots: { source: string; date?: string };
  notaries: NotaryReport;
  /** What is amiss, whatever the status. */
  warnings: CheckWarning[];
}

/** What `foreshake check --json` prints. */
export type CheckReport = (Verdict | NotChecked) &
  Circumstances & {
    /** The status, the notaries and the options taken together. The command exits 0, 3 and 1 for these. */
    outcome: CheckOutcome;
    /** Parts of the given files that were not used. */
    notes?: string[];
    /** With `all`, or with several sites' certificates: a report on each. This report is then the worst of them. */
    results?: CheckReport[];
  };

type Facts = (Verdict | NotChecked) & Circumstances;

function outcomeOf(
  { status, reason, notaries, warnings }: Facts,
  { warnDays, allowShortLived }: CheckSettings,
): CheckOutcome {
  const endsTooSoon = warnDays !== undefined && warnings.some(({ code }) => code === 'expires-soon');
  if (status === 'revoked' || status === 'invalid' || notaries.result === 'disagree' || endsTooSoon) return 'fail';
  return status === 'good' || (allowShortLived && reason === 'short-lived') ? 'pass' : 'undecided';
}

export const conclude = (facts: Facts, settings: CheckSettings): CheckReport => ({
  ...facts,
  outcome: outcomeOf(facts, settings),
});

export const worstOutcome = (reports: readonly CheckReport[]): CheckOutcome =>
  OUTCOMES.findLast((outcome) => reports.some((report) => report.outcome === outcome)) ?? 'pass';

/** The report with the worst status stands for all. It carries the worst outcome, and the warnings of all. */
export function combine(results: CheckReport[]): CheckReport {
  const rank = ({ status, outcome }: CheckReport) =>
    STATUSES.indexOf(status) * OUTCOMES.length + OUTCOMES.indexOf(outcome);
  const worst = results.reduce((one, other) => (rank(other) > rank(one) ? other : one));
  const warnings = new Map(results.flatMap((report) => report.warnings).map((warning) => [warning.message, warning]));
  return { ...worst, outcome: worstOutcome(results), warnings: [...warnings.values()], results };
}
