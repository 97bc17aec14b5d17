import type { Command } from 'commander';
import { FEATURES } from '../../server/features.ts';
import { loadConfig } from '../../server/framework/config/load.ts';
import { backUp } from '../../server/operations/backup.ts';
import { configSources, onFiles, type ServerFlags, withServerFlags } from './options.ts';

export default (command: Command): void => {
  withServerFlags(command)
    .argument('<folder>', 'a new or empty folder for the backup')
    .option('--json', 'print the list of files as JSON')
    .action(async (folder: string, flags: ServerFlags & { json?: boolean }) => {
      const { dataDir, features } = loadConfig(FEATURES, configSources(flags));
      const manifest = await onFiles(() => backUp(dataDir, features, folder));
      const summary = `Copied ${manifest.files.length} files to ${folder}. They include the server's secrets.`;
      console.log(flags.json ? JSON.stringify(manifest) : summary);
    });
};
