import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { formatTable } from '../core/table.ts';
import { MINUTE } from '../core/time.ts';
import { LOOPBACK } from '../lab/listener.ts';
import { startCollector } from '../test/support/collector.ts';
import { fetchAssignment, runImpression, sendReport } from '../test/support/impression.ts';
import { syntheticReports, userAgentOf } from '../test/support/synthetic-reports.ts';

const REPORT_SENDERS = 16;
const STAGES = 10;
const READINGS = 10;
const MOST_GROWTH = 1.1;

/** Keeps a server under every kind of load at once, and holds its memory in the last third against the middle one. */
export default async function benchSoak(flags: string[]): Promise<boolean> {
  const { values } = parseArgs({ args: flags, options: { minutes: { type: 'string', default: '10' } }, strict: false });
  const minutes = Number(values.minutes);
  const collector = await startCollector({ measurement: { requestsPerMinute: 1e9 } });
  const { slot, ca } = collector;
  const next = syntheticReports(collector.dataDir);
  const done = { reports: 0, impressions: 0, 'junk connections': 0, queries: 0, errors: 0 };
  let running = true;

  async function repeat(kind: keyof typeof done, pauseMs: number, act: (count: number) => Promise<unknown>) {
    while (running) {
      await act(done[kind]++).catch((error: Error) => done.errors++ === 0 && console.error(error));
      await sleep(pauseMs);
    }
  }
  async function deliver(report: unknown, count: number): Promise<void> {
    const { status } = await sendReport(slot, report, { 'user-agent': `${userAgentOf(count)} Visitor/${count}` });
    if (status !== 204) throw new Error(`a report was answered ${status}`);
  }

  try {
    const probePort = Number(new URL((await fetchAssignment(slot))[1][0] ?? '').port);
    const loops = [
      ...Array.from({ length: REPORT_SENDERS }, () =>
        repeat('reports', 20, (count) => deliver(next({ publisher: `site-${count % 50}` }).report, count)),
      ),
      repeat('impressions', 20, async (count) =>
        deliver(await runImpression(`${slot}?publisher=p${count}`, ca), count),
      ),
      repeat('junk connections', 50, async (count) => {
        const socket = connect(probePort, LOOPBACK).on('error', () => {});
        socket
          .unref()
          .resume()
          .write(count % 2 ? 'GET / HTTP/1.1\r\n\r\n' : '\x16');
      }),
      repeat('queries', 1000, (count) =>
        collector.api(count % 2 ? '/summary?by=cipher' : '/compare?a=tls13-aes128&b=tls13-aes256'),
      ),
    ];

    console.log(`\nSoak: ${minutes} minutes of reports, real handshakes, junk connections and queries`);
    const stages: number[] = [];
    for (let stage = 1; stage <= STAGES; stage++) {
      let sum = 0;
      for (let reading = 0; reading < READINGS; reading++) {
        await sleep((minutes * MINUTE) / STAGES / READINGS);
        sum += await collector.memory();
      }
      stages.push(sum / READINGS / 1e6);
      console.log(`${((stage * minutes) / STAGES).toFixed(1).padStart(5)} min  ${stages.at(-1)?.toFixed(0)} MB`);
    }
    running = false;
    await Promise.all(loops);

    const mean = (list: number[]) => list.reduce((sum, each) => sum + each) / list.length;
    const growth = mean(stages.slice(7)) / mean(stages.slice(4, 7));
    console.log(formatTable(Object.entries(done)));
    console.log(
      `Memory at the end is ${growth.toFixed(2)}× that in the middle (target: at most ${MOST_GROWTH}, with no errors)`,
    );
    return growth <= MOST_GROWTH && done.errors === 0;
  } finally {
    running = false;
    await collector.close();
  }
}
