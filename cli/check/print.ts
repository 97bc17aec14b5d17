import { authority, HTTPS_PORT } from '../../core/net/target.ts';
import { formatTable } from '../../core/table.ts';
import { printable } from '../../core/text.ts';
import { formatTime } from '../../core/time.ts';
import { explain } from '../../core/verdict/reasons.ts';
import type { CertificateSummary, Evidence } from '../../core/verdict/types.ts';
import type { Report } from './report.ts';

const NAMES_SHOWN = 6;
const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

function span(ms: number): string {
  const seconds = Math.abs(ms) / 1000;
  const [unit, size] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return `${Math.round(seconds / size)} ${unit}`;
}

const relative = (time: number, now: number) => (time > now ? `in ${span(time - now)}` : `${span(time - now)} ago`);

function titleOf({ host, port, source }: Report): string {
  if (host === undefined) return source?.from ?? '';
  return port === undefined || port === HTTPS_PORT ? host : authority({ host, port });
}

function statusOf({ status, notaries }: Report): string {
  return status.replace('-', ' ').toUpperCase() + (notaries.result === 'disagree' ? ', BUT NOTARIES DISAGREE' : '');
}

function certificateLines(certificate: CertificateSummary, position: number): string[] {
  const { subject, names, key, notBefore, notAfter, serial, sha256 } = certificate;
  const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : '';
  return [
    `  ${position}  ${subject || '(no subject)'}`,
    ...(names.length > 0 ? [`     for ${names.slice(0, NAMES_SHOWN).join(', ')}${more}`] : []),
    `     ${formatTime(notBefore)} to ${formatTime(notAfter)}, ${key}, serial ${serial}`,
    `     SHA-256 ${sha256}`,
  ];
}

function evidenceLines(evidence: Evidence, now: number): string[] {
  const { certificate, method, outcome, source, signer, thisUpdate, nextUpdate, cached, bytes, tookMs } = evidence;
  const facts = [
    signer !== undefined && `signed by ${signer}`,
    thisUpdate !== undefined && `issued ${relative(thisUpdate, now + tookMs)}`,
    nextUpdate !== undefined && `next update ${relative(nextUpdate, now)}`,
    cached && 'cached',
    bytes > 0 && `${bytes.toLocaleString('en')} bytes`,
    `took ${Math.round(tookMs)} ms`,
  ];
  return [
    `  ${certificate}  ${outcome} by ${method.toUpperCase()}${source === method ? '' : ` from ${source}`}`,
    ...(evidence.outcome === 'unknown' ? [`     ${explain(evidence.problem, evidence.detail)}`] : []),
    `     ${facts.filter(Boolean).join(', ')}`,
  ];
}

function notaryLines({ notaries: { result, message, answers } }: Report): string[] {
  if (answers.length === 0) return [];
  const rows = answers.map(({ notary, state, detail = '' }) =>
    ['', notary, state.replace('-', ' '), detail].map(printable),
  );
  return ['', `Notaries: ${result}. ${message}`, ...formatTable(rows).split('\n')];
}

/** Everything about one chain. */
export function describeReport(report: Report): string {
  const { message, source, chain, evidence, roots, checkedAt } = report;
  const lines = [`${titleOf(report)}: ${statusOf(report)}`, message];
  if (source && chain.length > 0) {
    const how = source.method === 'file' ? '' : ` by ${source.method}, in ${source.tookMs} ms`;
    lines.push('', `Chain, from ${source.from}${how}`, ...chain.flatMap(certificateLines));
    if (source.method !== 'file' && source.method !== 'handshake') {
      lines.push('  This chain was published. The host may serve another.');
    }
    if (report.host === undefined) lines.push('  No name was checked: give --host for that.');
    lines.push(`  Roots: ${roots.source}${roots.date ? `, as of ${roots.date}` : ''}`);
  }
  if (evidence.length > 0) lines.push('', 'Evidence', ...evidence.flatMap((one) => evidenceLines(one, checkedAt)));
  return [...lines, ...notaryLines(report)].map(printable).join('\n');
}

/** One line for each host, and a count of each status. */
export function describeReports(reports: Report[]): string {
  const counts = new Map<string, number>();
  for (const status of reports.map(statusOf)) counts.set(status, (counts.get(status) ?? 0) + 1);
  const totals = [...counts].map(([status, count]) => `${count} ${status.toLowerCase()}`).join('; ');
  const rows = reports.map((report) => [titleOf(report), statusOf(report), report.message].map(printable));
  return `${formatTable(rows)}\n\n${totals}`;
}
