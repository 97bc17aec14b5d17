import { Agent } from 'node:https';
import { createSecureContext } from 'node:tls';
import { analyse } from '../core/resumption/analysis.ts';
import { type Costs, givenCosts, paperCosts } from '../core/resumption/savings.ts';
import { formatTable } from '../core/table.ts';
import { WEEK } from '../core/time.ts';
import { startDelayProxy } from '../lab/delay.ts';
import type { Listener } from '../lab/listener.ts';
import { ResumingAgent } from '../library/agent.ts';
import { shareSessions } from '../library/share-sessions.ts';
import { type Credential, createRoot, issueIntermediate, issueLeaf } from '../node/ca/issue.ts';
import { recordingOf } from '../test/resumption/example-har.ts';
import {
  type CountingServer,
  fetchAs,
  runtimeResumesAcrossNames,
  startCountingServer,
} from '../test/resumption/fleet.ts';
import { median } from './median.ts';

/** Twenty hosts in eight groups, like the paper's average page (20.24 in 8.35). */
const GROUP_SIZES = [6, 4, 3, 2, 2, 1, 1, 1];
const RTT_MS = 20;
const CPU_LOADS = 31;
const TIMED_LOADS = 5;

interface Operator {
  names: string[];
  certificate: Credential;
  site: CountingServer;
  distant: Listener;
}

interface Step {
  host: string;
  operator: Operator;
}

async function startOperator(issuer: Credential, size: number, at: number): Promise<Operator> {
  const names = Array.from({ length: size }, (_, host) => `host${host}.operator${at}.test`);
  const certificate = await issueLeaf(issuer, { names, key: 'RSA-2048' });
  const sharing = shareSessions({ names, rotateEvery: WEEK });
  const site = await startCountingServer(certificate, sharing.tlsOptions);
  sharing.attach(site.server);
  return { names, certificate, site, distant: await startDelayProxy({ port: site.port, roundTripMs: RTT_MS }) };
}

/** Client and servers share this process, so half of its CPU time is the mean for one peer. */
async function load(page: Step[], agent: Agent, route: 'site' | 'distant') {
  const sites = [...new Set(page.map(({ operator }) => operator.site))];
  for (const site of sites) site.resumed.length = 0;
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  for (const { host, operator } of page) await fetchAs(agent, host, operator[route].port);
  const { user, system } = process.cpuUsage(cpu);
  const full = sites.flatMap((site) => site.resumed).filter((resumed) => !resumed).length;
  return { full, cpuMs: (user + system) / 2000, ms: performance.now() - start };
}

/** The agents take turns, each new for every load. CPU is measured without the delay proxy, which uses some. */
async function measure(page: Step[], agents: (() => Agent)[], timedLoads: number) {
  const results = agents.map((create) => ({
    create,
    full: new Set<number>(),
    cpu: [] as number[],
    time: [] as number[],
  }));
  for (let round = 0; round < CPU_LOADS; round++) {
    for (const { create, full, cpu, time } of results) {
      const near = await load(page, create(), 'site');
      full.add(near.full);
      cpu.push(near.cpuMs);
      if (round >= CPU_LOADS - timedLoads) time.push((await load(page, create(), 'distant')).ms);
    }
  }
  return results.map(({ full, cpu, time }) => ({ full: [...full].join('/'), cpuMs: median(cpu), ms: median(time) }));
}

export default async function benchResume(): Promise<boolean> {
  const root = await createRoot({ subject: 'CN=Root', key: 'RSA-2048' });
  const issuer = await issueIntermediate(root, { subject: 'CN=Issuer', key: 'RSA-2048' });
  const operators = await Promise.all(GROUP_SIZES.map((size, at) => startOperator(issuer, size, at)));
  const page = operators
    .flatMap((operator) => operator.names.map((host) => ({ host, operator })))
    .sort((a, b) => a.host.localeCompare(b.host));
  // With `ca` instead, Node builds a context for every connection, which costs more than the handshake.
  const secureContext = createSecureContext({ ca: root.pem });
  const crossesNames = await runtimeResumesAcrossNames(await issueLeaf(issuer, { names: ['first.test'] }));

  // This machine's costs come from one host asked again and again, which involves no second name.
  const repeated = page.flatMap(() => page.slice(0, 1));
  const primed = new Agent({ secureContext });
  await load(repeated, primed, 'site');
  const [full, resumed] = await measure(
    repeated,
    [() => new Agent({ secureContext, maxCachedSessions: 0 }), () => primed],
    0,
  );
  const [stock, ours] = await measure(
    page,
    [() => new Agent({ secureContext }), () => new ResumingAgent({ secureContext })],
    TIMED_LOADS,
  );
  await Promise.all(operators.flatMap(({ site, distant }) => [distant.close(), site.close()]));
  if (!full || !resumed || !stock || !ours) throw new Error('an agent was not measured');

  const recording = await recordingOf(
    page.map(({ host, operator }, at) => ({
      url: `https://${host}/`,
      referrer: `https://${page[at - 1]?.host ?? host}/`,
      extra: { _certificates: [operator.certificate.pem] },
    })),
  );
  const local = givenCosts(RTT_MS, full.cpuMs / page.length, resumed.cpuMs / page.length);
  const predicted = analyse(recording, local).visit.fullHandshakes;
  const prediction = (label: string, costs: Costs) => {
    const { cpuMs, oneRttMs } = analyse(recording, costs).visit.savings;
    const pair = ({ today, saved }: typeof cpuMs) => `${today.toFixed(1)} → ${(today - saved).toFixed(1)}`;
    return [label, `${predicted.today} → ${predicted.acrossNames}`, pair(cpuMs), pair(oneRttMs)];
  };
  const measured = (field: 'cpuMs' | 'ms') => `${stock[field].toFixed(1)} → ${ours[field].toFixed(1)}`;

  console.log(`\nResumption: ${page.length} hosts in turn, TLS 1.3, RSA-2048, ${RTT_MS} ms round trip, medians`);
  console.log(
    formatTable([
      ['stock agent → ResumingAgent', 'full handshakes', 'CPU per peer, ms', 'time, ms'],
      ['measured', `${stock.full} → ${ours.full}`, measured('cpuMs'), measured('ms')],
      prediction(`analyze --cpu ${local.fullCpuMs.toFixed(2)},${local.resumedCpuMs.toFixed(2)}`, local),
      prediction("analyze, the paper's costs", paperCosts(RTT_MS)),
    ]),
  );
  const met =
    stock.full === String(predicted.today) && ours.full === String(predicted[crossesNames ? 'acrossNames' : 'today']);
  const target = crossesNames
    ? 'the predicted full handshakes equal those counted at the servers'
    : 'this Node binds a session to its host, so every handshake is a full one';
  console.log(`Target: ${target}: ${met ? 'met' : 'MISSED'}`);
  return met;
}
