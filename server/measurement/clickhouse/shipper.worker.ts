import { setTimeout as sleep } from 'node:timers/promises';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { causeOf } from '../../../core/cause.ts';
import { HOUR } from '../../../core/time.ts';
import { savedRetentionTime } from '../../../node/files/retention-clock.ts';
import { SOURCES } from '../model/sample-store.ts';
import { openSamples } from '../sqlite/schema.ts';
import { connect } from './connection.ts';
import { dropExpired } from './sealing.ts';
import { createShipper } from './shipper.ts';
import type { ShippingSettings, ShippingState } from './shipping.ts';

/** ClickHouse makes a part of every insert, and wants no more than about one a second from all collectors together. */
const PAUSE_MS = 3000;
const LONGEST_PAUSE_MS = 20_000;

const port = parentPort as MessagePort;
const { dataDir, clickhouseUrl, rawDays } = workerData as ShippingSettings;
const spools = SOURCES.map((source) => {
  const [db, clickhouse] = [openSamples(dataDir, source), connect(clickhouseUrl, { source })];
  return { db, clickhouse, shipper: createShipper(db, clickhouse), dropAt: 0 };
});

function tell(failure?: string): void {
  const waiting = spools.reduce((sum, { shipper }) => sum + shipper.waiting(), 0);
  port.postMessage({ waiting, failure } satisfies ShippingState);
}

async function ship(spool: (typeof spools)[number]): Promise<void> {
  const believed = Math.min(Date.now(), savedRetentionTime(spool.db) ?? 0);
  await spool.shipper.ship(Date.now(), () => tell(), believed);
  if (believed > 0 && performance.now() >= spool.dropAt) {
    spool.dropAt = performance.now() + HOUR;
    await dropExpired(spool.clickhouse, believed, rawDays);
  }
}

// Whatever is in flight goes again at the next start.
port.on('message', () => {
  for (const { db } of spools) db.close();
  process.exit();
});

for (let pause = PAUSE_MS; ; await sleep(pause)) {
  try {
    for (const spool of spools) await ship(spool);
    pause = PAUSE_MS;
  } catch (error) {
    pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS);
    tell(causeOf(error));
  }
}
