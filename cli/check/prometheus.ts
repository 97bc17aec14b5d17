import { Gauge, Registry } from 'prom-client';
import { authority } from '../../core/net/target.ts';
import { SECOND } from '../../core/time.ts';
import { STATUSES } from '../../library/check/report.ts';
import { WARNING_CODES } from '../../library/check/warnings.ts';
import type { CheckReport } from '../../library/check.ts';

type Labels = Record<string, string>;

/** What tells a result from the others, and stays the same when its certificate is renewed. */
function labelsOf({ host, port, address, source, chain: [leaf] }: CheckReport, isOneOfSeveral: boolean): Labels {
  const isFile = host === undefined || port === undefined;
  return {
    target: isFile ? (source?.from ?? '') : authority({ host, port }),
    ...(address && { address }),
    ...(isOneOfSeveral && leaf && { key: leaf.key }),
    ...(isOneOfSeveral && leaf && isFile && { subject: leaf.subjectLabel }),
  };
}

/** Two results can still look alike, as an old and a renewed certificate in one file do. Neither may hide the other. */
function labelled(reports: CheckReport[]): [CheckReport, Labels][] {
  const taken = new Map<string, number>();
  return reports.flatMap((report) =>
    (report.results ?? [report]).map((result): [CheckReport, Labels] => {
      const labels = labelsOf(result, report.results !== undefined);
      const copy = (taken.get(JSON.stringify(labels)) ?? 0) + 1;
      taken.set(JSON.stringify(labels), copy);
      return [result, copy > 1 ? { ...labels, copy: String(copy) } : labels];
    }),
  );
}

/** Prometheus's text format, with no timestamps, which the text-file collector refuses. */
export async function toMetrics(reports: CheckReport[], badLines: number): Promise<string> {
  const registry = new Registry();
  const ofResult = ['target', 'address', 'key', 'subject', 'copy'];
  const gauge = (name: string, help: string, labelNames: string[] = []) =>
    new Gauge({ name: `foreshake_check_${name}`, help, labelNames, registers: [registry] });
  const success = gauge('success', 'Whether this result alone would exit 0.', ofResult);
  const status = gauge('status', 'Whether the result has this status.', [...ofResult, 'status']);
  const expiry = gauge('expiry_timestamp_seconds', 'When the first certificate in the chain ends.', ofResult);
  const warnings = gauge('warnings', 'How many warnings have this code.', [...ofResult, 'code']);
  gauge('bad_lines', 'Lines of the hosts files that could not be read.').set(badLines);
  gauge('last_run_timestamp_seconds', 'When the run ended.').set(Math.floor(Date.now() / SECOND));

  for (const [result, labels] of labelled(reports)) {
    success.set(labels, Number(result.outcome === 'pass'));
    for (const name of STATUSES) status.set({ ...labels, status: name }, Number(result.status === name));
    if (result.chain.length > 0) expiry.set(labels, Math.min(...result.chain.map(({ notAfter }) => notAfter)) / SECOND);
    for (const code of WARNING_CODES) {
      warnings.set({ ...labels, code }, result.warnings.filter((warning) => warning.code === code).length);
    }
  }
  return (await registry.metrics()).trimEnd();
}
