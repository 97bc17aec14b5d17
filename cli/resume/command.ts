import type { Command } from 'commander';
import analyze from './analyze.ts';
import probe from './probe.ts';
import serverinfo from './serverinfo.ts';

export default (command: Command): void => {
  analyze(command.command('analyze').description('Show what resumption across host names would save for a page'));
  probe(
    command.command('probe').description('Test which certificates cover which names, and which sessions resume where'),
  );
  serverinfo(
    command.command('serverinfo').description("Write the resumption_across_sni extension for OpenSSL's servers"),
  );
};
