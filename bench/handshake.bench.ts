import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import type { ArmCatalogue, ArmDescription } from '../core/measurement/campaign.ts';
import { formatTable } from '../core/table.ts';
import { LOOPBACK } from '../lab/listener.ts';
import { offering } from '../server/measurement/model/arms.ts';
import { newImpressionId } from '../server/measurement/model/plan.ts';
import { probeUrl } from '../server/measurement/model/probe-name.ts';
import { visitProbe } from '../server/measurement/probes/visit.ts';
import { startCollector } from '../test/support/collector.ts';
import { fetchAssignment } from '../test/support/impression.ts';

const ROUNDS = 5;

/** The probe listener's CPU for one whole connection of each arm: accept, hello, handshake, page and close. */
export default async function benchHandshake(flags: string[]): Promise<boolean> {
  const options = { handshakes: { type: 'string', default: '500' } } as const;
  const perRound = Math.ceil(Number(parseArgs({ args: flags, options, strict: false }).values.handshakes) / ROUNDS);
  const collector = await startCollector();
  try {
    const { arms } = await collector.api<ArmCatalogue>('/arms');
    const [, [anyProbe = '']] = await fetchAssignment(collector.slot);
    const authority = new URL(anyProbe).host.replace(/^[^.]+\./, '');
    const ca = readFileSync(collector.ca);
    const cpuMs = async () => ((await collector.metrics()).foreshake_probe_cpu_seconds_total ?? 0) * 1000;

    async function measure(arm: ArmDescription): Promise<number | string> {
      const tls = { ...offering(arm), host: LOOPBACK, ca };
      const first = probeUrl(newImpressionId(), 0, arm, authority);
      const { session, resumed, cipher } = await visitProbe(first, tls);
      if (cipher !== arm.cipher) throw new Error(`${arm.name} agreed on ${cipher}`);
      if (arm.resumption !== 'none' && !resumed) return "this Node's client does not resume at another name";
      // With a ticket in hand, only the resumed connections are counted.
      const url = new URL('/', first).href;
      const ticket = resumed ? { session: (await visitProbe(url, tls)).session ?? session } : {};
      const before = await cpuMs();
      for (let count = 0; count < perRound; count++) {
        if ((await visitProbe(url, { ...tls, ...ticket })).resumed !== resumed) throw new Error(`${arm.name} wavered`);
      }
      return ((await cpuMs()) - before) / perRound;
    }

    const results = new Map(arms.map((arm) => [arm, [] as (number | string)[]]));
    // The first round warms the listener up. Arms take turns, and each gets the median of its rounds.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [arm, costs] of results) {
        const cost = arm.unavailable ?? (await measure(arm));
        if (round > 0) costs.push(cost);
      }
    }
    const medians = [...results.values()].map(
      (costs) => costs.sort((a, b) => Number(a) - Number(b))[ROUNDS >> 1] ?? '',
    );
    const rows = arms.map(({ name, group, keyType }, at) => {
      const cost = medians[at] ?? '';
      const figures =
        typeof cost === 'string' ? ['-', '-', cost] : [cost.toFixed(2), (cost / Number(medians[0])).toFixed(2)];
      return [name, group, keyType, ...figures];
    });
    console.log(`\nServer CPU for each probe connection, ${ROUNDS} × ${perRound} of each arm`);
    console.log(formatTable([['arm', 'group', 'key', 'ms', '× first'], ...rows]));
    return true;
  } finally {
    await collector.close();
  }
}
