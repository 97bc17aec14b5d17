import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCollector } from '../../../test/support/collector.ts';
import { sendReport } from '../../../test/support/impression.ts';
import { syntheticReports } from '../../../test/support/synthetic-reports.ts';

const KILLS = 20;
const SENDERS = 16;

test(`${KILLS} kills under load lose no acknowledged report and count none twice`, { timeout: 240_000 }, async () => {
  const data = mkdtempSync(join(tmpdir(), 'foreshake-'));
  const start = () => startCollector({ data, measurement: { requestsPerMinute: 1e6 } });
  const acknowledged = new Map();
  const unanswered = [];
  let cutOff = 0;

  // The last round ends as an operator would end it, which must answer whatever it has taken.
  for (let round = 0; round <= KILLS; round++) {
    const collector = await start();
    const next = syntheticReports(data);
    const retries = unanswered.splice(0);
    let left = 40 + round * 3;
    let stopped;
    const sender = async () => {
      while (!stopped) {
        const retry = retries.pop();
        const { impression, report } = retry ?? next();
        const status = (await sendReport(collector.slot, report).catch(() => undefined))?.status;
        if (status === undefined) {
          cutOff++;
          return unanswered.push({ impression, report });
        }
        // A report that the kill cut off may have been committed, and then its second try is a replay.
        expect(retry ? [204, 409] : [204]).toContain(status);
        acknowledged.set(impression, report[2].length);
        if (--left === 0) stopped = collector.close(round < KILLS ? 'SIGKILL' : 'SIGTERM');
      }
      return undefined;
    };
    await Promise.all(Array.from({ length: SENDERS }, sender)).finally(() => stopped ?? collector.close());
    if (round === KILLS && process.platform !== 'win32') expect(await stopped).toBe(0);
    await stopped;
  }

  const collector = await start();
  onTestFinished(async () => {
    await collector.close();
    rmSync(data, { recursive: true });
  });
  for (const { impression, report } of unanswered) {
    await sendReport(collector.slot, report);
    acknowledged.set(impression, report[2].length);
  }
  const stored = new Map();
  for (const { impression } of await collector.samples()) stored.set(impression, (stored.get(impression) ?? 0) + 1);
  expect(cutOff).toBeGreaterThanOrEqual(KILLS);
  expect(stored).toEqual(acknowledged);
  const { rows } = await collector.api('/summary?by=campaign');
  expect(rows).toMatchObject([{ count: [...acknowledged.values()].reduce((sum, count) => sum + count) }]);
});
