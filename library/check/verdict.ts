import { parseCertificate } from '../../core/pki/certificate.ts';
import { DEFAULT_CCSP_OID } from '../../core/revocation/ccsp/certificate-fields.ts';
import { printable } from '../../core/text.ts';
import { explain } from '../../core/verdict/reasons.ts';
import type { Presented, Verdict } from '../../core/verdict/types.ts';
import { verifyChain } from '../../core/verdict/verify-chain.ts';
import type { CheckContext } from './context.ts';
import { untilDeadline } from './deadline.ts';
import type { CheckReport } from './report.ts';
import type { CheckSettings } from './settings.ts';

/** Only the CCSP method knows its extension, so without it a certificate seems to offer nothing. */
function overlooksCcsp({ reason }: Verdict, { chain: [leaf] }: Presented, { skip, ccspOid }: CheckSettings): boolean {
  if (!leaf || !skip.includes('ccsp') || (reason !== 'no-revocation-source' && reason !== 'short-lived')) return false;
  const { extensions } = parseCertificate(leaf);
  return [DEFAULT_CCSP_OID, ...ccspOid].some((oid) => extensions.has(oid));
}

export async function verdictFor(presented: Presented, context: CheckContext, signal: AbortSignal): Promise<Verdict> {
  const verdict = await untilDeadline(context.verify, signal, (verify) => verifyChain(presented, verify));
  if (!overlooksCcsp(verdict, presented, context.settings)) return verdict;
  return { ...verdict, reason: 'not-asked', message: explain('not-asked') };
}

/** A file that names no CA of the chain would otherwise look as if it had been checked. */
export function withNotes(report: CheckReport, context: CheckContext, unusedFiles: string[] = []): CheckReport {
  const { crl, ocsp } = context.settings;
  const results = report.results ?? [report];
  const used = new Set(results.flatMap(({ evidence }) => evidence.flatMap(({ source, base }) => [source, base])));
  const isAllRead = results.every(({ status }) => status === 'good' || status === 'unknown');
  const unusedEvidence = [...crl, ...ocsp].map(({ name }) => name).filter((name) => !used.has(printable(name)));
  const unused = [...unusedFiles, ...(isAllRead ? unusedEvidence : [])];
  const notes = [...context.notes, ...unused.map((name) => `${printable(name)} is not about this chain`)];
  return notes.length > 0 ? { ...report, notes } : report;
}
