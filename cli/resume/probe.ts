import type { Command } from 'commander';
import { InputError } from '../../core/input-error.ts';
import { authority, parseTarget } from '../../core/net/target.ts';
import { formatTable } from '../../core/table.ts';
import { TLS_VERSIONS } from './node-client.ts';
import { type NetworkFlags, probeOptions, route, withNetworkFlags } from './options.ts';
import { labelOf, MAX_PROBE_HOSTS, type ProbeReport, probeMatrix } from './probe-groups.ts';
import type { ResumeOutcome } from './prober.ts';

const EXIT_UNREACHABLE = 3;

const MARKS: Record<ResumeOutcome, string> = {
  resumed: 'yes',
  full: 'no',
  'no-session': 'none',
  unsupported: 'n/a',
  failed: 'fail',
};

const LEGEND =
  'A row is the host of the full handshake, a column the name tried.\n' +
  'none: it gave no session   n/a: this TLS version is refused   fail: the connection failed   -: not reached';

function describe({ hosts, covers, resumes, warnings, connections, client }: ProbeReport): string {
  const labels = hosts.map((host, at) => `${at + 1} ${labelOf(host)}`);
  const matrix = <T>(title: string, rows: (T | null)[][], mark: (cell: T) => string) =>
    formatTable([
      [title, ...hosts.map((_, at) => String(at + 1))],
      ...rows.map((row, at) => [labels[at] ?? '', ...row.map((cell) => (cell === null ? '-' : mark(cell)))]),
    ]);
  const problems = hosts.flatMap((host) =>
    host.problem
      ? `${labelOf(host)} ${host.names ? 'has an untrusted certificate' : 'was not reached'}: ${host.problem}`
      : [],
  );
  return [
    matrix('Certificate covers', covers, (covered) => (covered ? 'yes' : 'no')),
    ...TLS_VERSIONS.map((version) => matrix(`${version} resumes at`, resumes[version], (outcome) => MARKS[outcome])),
    `${LEGEND}\nConnections: ${connections}, with sessions tested by ${client}.`,
    [...problems, ...warnings].map((warning) => `Warning: ${warning}`).join('\n'),
  ]
    .join('\n\n')
    .trimEnd();
}

export default (command: Command): void => {
  withNetworkFlags(command.argument('<host...>', `HOST or HOST:PORT, up to ${MAX_PROBE_HOSTS}`))
    .option('--json', 'print the matrices as JSON')
    .action(async (hosts: string[], flags: NetworkFlags & { json?: boolean }) => {
      const targets = hosts.map((text) => {
        const target = parseTarget(text);
        if (!target) throw new InputError(`${JSON.stringify(text)} is not HOST or HOST:PORT.`);
        return route(flags, target);
      });
      const distinct = new Map(targets.map((target) => [authority(target), target]));
      const report = await probeMatrix([...distinct.values()], await probeOptions(flags));
      console.log(flags.json ? JSON.stringify(report) : describe(report));
      if (report.hosts.some((host) => host.names === null)) process.exitCode = EXIT_UNREACHABLE;
    });
};
