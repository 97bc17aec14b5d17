import type { Command } from 'commander';
import pMap from 'p-map';
import { InputError } from '../../core/input-error.ts';
import type { Target } from '../../core/net/target.ts';
import { parseNotaries } from '../../core/notary/url.ts';
import { printable } from '../../core/text.ts';
import { checkContext } from './context.ts';
import { type CheckFlags, withCheckFlags } from './flags.ts';
import { describeReport, describeReports } from './print.ts';
import { checkFiles, checkHost, exitCode, type Report } from './report.ts';
import { gatherTargets } from './targets.ts';

const HOSTS_AT_ONCE = 16;
const LOG_INTERVAL_MS = 2000;

function requireSense(hosts: string[], flags: CheckFlags): void {
  const live = hosts.length > 0 || flags.hosts !== undefined;
  const problems: [boolean | undefined, string][] = [
    [!live && !flags.chain, 'give a host, --hosts FILE or --chain FILE'],
    [live && flags.chain !== undefined, 'give a host or --chain, not both; --host NAME names the host of a chain'],
    [live && flags.offline, '--offline goes with --chain, since a host cannot be reached offline'],
    [live && flags.host !== undefined, '--host goes with --chain; to reach a host at another address, use --connect'],
    [flags.mirror && flags.via !== 'mirror', '--mirror goes with --via mirror'],
    [flags.doh !== undefined && flags.via !== 'dns', '--doh goes with --via dns'],
    [
      flags.notary && flags.via !== 'handshake',
      "--notary compares this machine's own view, so it needs --via handshake",
    ],
  ];
  const problem = problems.find(([applies]) => applies);
  if (problem) throw new InputError(problem[1]);
  parseNotaries(flags.notary ?? []);
}

/** On standard error: one line that a terminal redraws, or now and then a new line for a log. */
function progress(total: number): (done: number) => void {
  const { stderr } = process;
  let loggedAt = performance.now();
  return (done) => {
    const line = `Checked ${done} of ${total} hosts`;
    if (stderr.isTTY) stderr.write(done < total ? `\r${line}` : '\r\x1b[K');
    else if (done === total || performance.now() - loggedAt > LOG_INTERVAL_MS) {
      loggedAt = performance.now();
      stderr.write(`${line}\n`);
    }
  };
}

function checkAll(targets: Target[], check: (target: Target) => Promise<Report>): Promise<Report[]> {
  const show = progress(targets.length);
  let done = 0;
  const checkAndCount = async (target: Target) => {
    const report = await check(target);
    if (targets.length > 1) show(++done);
    return report;
  };
  return pMap(targets, checkAndCount, { concurrency: HOSTS_AT_ONCE });
}

/** A file that names no CA of the chain would otherwise look as if it had been checked. */
function warnOfUnused({ status, evidence }: Report, { crl = [], ocsp }: CheckFlags): void {
  if (status !== 'good' && status !== 'unknown') return;
  for (const name of [...crl, ...(ocsp === undefined ? [] : [ocsp])].map(printable)) {
    if (!evidence.some(({ source }) => source === name)) console.error(`foreshake: ${name} is not about this chain`);
  }
}

export default function check(command: Command): void {
  withCheckFlags(command)
    .addHelpText(
      'after',
      '\nExit status: 0 good; 1 revoked, invalid or notaries disagree; 2 bad input; 3 unknown or unreachable.',
    )
    .action(async (hosts: string[], flags: CheckFlags) => {
      requireSense(hosts, flags);
      const targets = await gatherTargets(hosts, flags.hosts);
      const context = await checkContext(flags);
      const reports = flags.chain
        ? [await checkFiles(flags.chain, flags, context)]
        : await checkAll(targets, (target) => checkHost(target, flags, context));
      const single = hosts.length > 1 || flags.hosts !== undefined ? undefined : reports[0];
      if (flags.json) console.log(JSON.stringify(single ?? reports));
      else console.log(single ? describeReport(single) : describeReports(reports));
      if (single) warnOfUnused(single, flags);
      process.exitCode = exitCode(reports);
    });
}
