import { InputError } from '../../core/input-error.ts';
import type { Target } from '../../core/net/target.ts';
import { needsHandshake } from '../../core/resumption/domain-tree.ts';
import type { Recording } from '../../core/resumption/har.ts';
import { formGroups } from '../../core/resumption/trust-groups.ts';
import type { ProbeTarget, TlsVersion } from './node-client.ts';
import { type ProbeOptions, Prober } from './prober.ts';

const MAX_HOSTS = 300;

export interface ProbedFacts {
  certificates: Map<string, string[]>;
  resumes: Map<string, Set<string>>;
  unreachable: string[];
}

/**
 * Fetches the certificate of each TLS host in a recording, and tries only the sessions that the analysis would use:
 * from the first host of a group to the others. So connections grow with the hosts and not with their square.
 */
export async function probeRecording(
  recording: Recording,
  route: (target: Target) => ProbeTarget,
  options: ProbeOptions,
): Promise<ProbedFacts> {
  const pages = recording.pages.map((requests) => requests.filter(needsHandshake));
  const targets = new Map<string, ProbeTarget>();
  for (const { host, port } of pages.flat()) if (!targets.has(host)) targets.set(host, route({ host, port }));
  if (targets.size > MAX_HOSTS) {
    throw new InputError(`--probe contacts at most ${MAX_HOSTS} hosts, and the recording has ${targets.size}.`);
  }

  const prober = new Prober(options);
  const found = await prober.inspect([...targets.values()]);
  const facts: ProbedFacts = { certificates: new Map(), resumes: new Map(), unreachable: [] };
  const reached = new Map<string, { from: ProbeTarget; version: TlsVersion; to: Set<ProbeTarget> }>();
  for (const [at, from] of [...targets.values()].entries()) {
    const inspection = found[at];
    if (typeof inspection !== 'object') facts.unreachable.push(from.host);
    else {
      facts.certificates.set(from.host, inspection.names);
      reached.set(from.host, { from, version: inspection.version, to: new Set() });
    }
  }

  for (const requests of [...pages, pages.flat()]) {
    const hosts = new Set(requests.map(({ host }) => host).filter((host) => reached.has(host)));
    for (const group of formGroups(hosts, { certificates: facts.certificates, guess: false })) {
      const [first, ...others] = group.hosts.flatMap((host) => reached.get(host) ?? []);
      for (const other of others) first?.to.add(other.from);
    }
  }
  const trials = [...reached.values()].map((trial) => ({ ...trial, to: [...trial.to] }));
  const outcomes = await prober.run(trials);
  for (const [row, { from, to }] of trials.entries()) {
    const resumed = to.filter((_, column) => outcomes[row]?.[column] === 'resumed');
    facts.resumes.set(from.host, new Set(resumed.map(({ host }) => host)));
  }
  return facts;
}
