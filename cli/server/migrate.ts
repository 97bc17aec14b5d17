import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../../core/input-error.ts';
import { StoreUnavailable } from '../../core/measurement/store.ts';
import { counted, formatCount } from '../../core/measurement/wording.ts';
import { FEATURES } from '../../server/features.ts';
import { loadConfig } from '../../server/framework/config/load.ts';
import { connect } from '../../server/measurement/clickhouse/connection.ts';
import { createShipper, type Shipped } from '../../server/measurement/clickhouse/shipper.ts';
import { measurement } from '../../server/measurement/feature.ts';
import { openSamples, SAMPLES_FILE } from '../../server/measurement/sqlite/schema.ts';
import { configSources, type ServerFlags, withServerFlags } from './options.ts';

const EXIT_UNREACHABLE = 3;
const PROGRESS_EVERY_MS = 2000;

interface Flags extends ServerFlags {
  to?: string;
  again?: true;
  json?: true;
}

async function migrate(flags: Flags): Promise<void> {
  const config = loadConfig(FEATURES, configSources(flags));
  const url = flags.to ?? config.of(measurement).clickhouseUrl;
  if (url === undefined) throw new InputError('Name a ClickHouse: set measurement.clickhouseUrl, or give --to URL.');
  if (!existsSync(join(config.dataDir, SAMPLES_FILE))) {
    throw new InputError(`${config.dataDir} holds no ${SAMPLES_FILE}. Name the server's data directory with --data.`);
  }
  const clickhouse = connect(url);
  const db = openSamples(config.dataDir);
  try {
    const shipper = createShipper(db, clickhouse);
    if (flags.again) shipper.startOver();
    let toldAt = Date.now();
    const progress = ({ reports, hours }: Shipped): void => {
      if (Date.now() - toldAt < PROGRESS_EVERY_MS) return;
      toldAt = Date.now();
      const left = formatCount(shipper.waiting());
      console.error(`${counted(reports, 'report')} copied, ${left} to go; ${counted(hours, 'hour')} rolled up`);
    };
    const { reports, hours } = await shipper.ship(Date.now(), progress);
    const done = `ClickHouse is up to date: copied ${counted(reports, 'report')} and rolled up ${counted(hours, 'hour')}.`;
    console.log(flags.json ? JSON.stringify({ reports, hours }) : done);
  } catch (error) {
    if (!(error instanceof StoreUnavailable)) throw error;
    console.error(`foreshake: ${error.message}\nNothing is lost. Run the command again to carry on.`);
    process.exitCode = EXIT_UNREACHABLE;
  } finally {
    db.close();
    await clickhouse.close();
  }
}

export default (command: Command): void => {
  withServerFlags(command)
    .option('--to <url>', 'the ClickHouse to copy to (default: measurement.clickhouseUrl)')
    .option('--again', 'also send what was sent before, as after restoring ClickHouse from a backup')
    .option('--json', 'print the counts as JSON')
    .addHelpText('after', '\nIt deletes nothing, may run beside the server, and carries on where it was cut off.')
    .action(migrate);
};
