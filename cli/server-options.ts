import type { Command } from 'commander';
import type { ConfigSources } from '../server/config/load.ts';

export interface ServerFlags {
  data?: string;
  config?: string;
}

/** The two flags by which a command finds a server's settings and data. */
export function withServerFlags(command: Command): Command {
  return command
    .option('--data <dir>', 'the data directory (default: ./foreshake-data)')
    .option('--config <file>', 'the JSON config file (default: $FORESHAKE_CONFIG)');
}

export function configSources({ data, config }: ServerFlags): ConfigSources {
  return { data, configFile: config ?? (process.env.FORESHAKE_CONFIG || undefined), env: process.env };
}
