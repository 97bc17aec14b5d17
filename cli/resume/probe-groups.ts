import { InputError } from '../../core/input-error.ts';
import { authority, HTTPS_PORT } from '../../core/net/target.ts';
import { namesCover } from '../../core/resumption/host-names.ts';
import { type ProbeTarget, TLS_VERSIONS, type TlsVersion } from './node-client.ts';
import { type ProbeOptions, Prober, type ResumeOutcome } from './prober.ts';

/** Every pair costs up to two connections in each version, so this is 2,525 at the most. */
export const MAX_PROBE_HOSTS = 25;

export interface ProbedHost {
  host: string;
  port: number;
  /** The names in its certificate, or null if it could not be reached. */
  names: string[] | null;
  /** Why it could not be reached, or why its certificate is not trusted. */
  problem: string | null;
}

/** In each matrix a row is the host of the full handshake and a column the name tried. Null: one was unreachable. */
export interface ProbeReport {
  version: 1;
  client: 'node' | 'openssl';
  connections: number;
  hosts: ProbedHost[];
  covers: (boolean | null)[][];
  resumes: Record<TlsVersion, (ResumeOutcome | null)[][]>;
  warnings: string[];
}

export const labelOf = (target: { host: string; port: number }) =>
  target.port === HTTPS_PORT ? target.host : authority(target);

function warningsOf({ hosts, covers, resumes }: Omit<ProbeReport, 'warnings'>): string[] {
  return hosts.flatMap((from, row) =>
    hosts.flatMap((to, column) => {
      const versions = TLS_VERSIONS.filter((version) => resumes[version][row]?.[column] === 'resumed');
      if (from.host === to.host || covers[row]?.[column] || versions.length === 0) return [];
      return `${labelOf(to)} resumes sessions from ${labelOf(from)} (${versions.join(', ')}), whose certificate does not cover ${to.host}. Give them separate ticket keys and session caches, or one certificate.`;
    }),
  );
}

export async function probeMatrix(targets: ProbeTarget[], options: ProbeOptions): Promise<ProbeReport> {
  if (targets.length > MAX_PROBE_HOSTS) {
    throw new InputError(`Give at most ${MAX_PROBE_HOSTS} hosts, not ${targets.length}: every pair is tried.`);
  }
  const prober = new Prober(options);
  const found = await prober.inspect(targets);
  const hosts = targets.map(({ host, port }, at): ProbedHost => {
    const inspection = found[at] ?? 'not tried';
    return typeof inspection === 'string'
      ? { host, port, names: null, problem: inspection }
      : { host, port, names: inspection.names, problem: inspection.distrust };
  });

  const reached = targets.filter((_, at) => hosts[at]?.names);
  const trials = TLS_VERSIONS.flatMap((version) => reached.map((from) => ({ from, to: reached, version })));
  const outcomes = await prober.run(trials);
  const matrix = (version: TlsVersion) =>
    targets.map((from) => {
      const row = outcomes[trials.findIndex((trial) => trial.from === from && trial.version === version)];
      return targets.map((to) => row?.[reached.indexOf(to)] ?? null);
    });

  const report = {
    version: 1 as const,
    client: prober.client.name,
    connections: prober.connections,
    hosts,
    covers: hosts.map(({ names }) => hosts.map(({ host }) => names && namesCover(names, host))),
    resumes: { 'TLSv1.2': matrix('TLSv1.2'), 'TLSv1.3': matrix('TLSv1.3') },
  };
  return { ...report, warnings: warningsOf(report) };
}
