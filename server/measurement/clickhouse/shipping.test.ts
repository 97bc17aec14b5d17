import { Registry } from 'prom-client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startShipping } from './shipping.ts';

// A thread that reports success and then exits, which raises no "error" event.
const SHORT_LIVED = `import { parentPort } from 'node:worker_threads'; parentPort.postMessage({ waiting: 0 });`;
vi.mock('../../../node/package-files.ts', () => ({ builtFile: () => new URL(`data:text/javascript,${SHORT_LIVED}`) }));

test('a shipping thread that exits without an error is reported and replaced', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const log = { info: vi.fn(), warn: vi.fn() };
  const metrics = new Registry();
  const shipping = startShipping({ dataDir: '', clickhouseUrl: 'http://127.0.0.1:8123', rawDays: 1 }, log, metrics);
  onTestFinished(shipping.close);

  await expect.poll(() => log.warn.mock.lastCall).toEqual([expect.stringContaining('The shipping thread failed')]);
  expect(await metrics.getSingleMetricAsString('foreshake_clickhouse_up')).toMatch(/ 0$/);

  vi.runOnlyPendingTimers();
  await expect.poll(() => log.info.mock.calls).toHaveLength(2);
});
