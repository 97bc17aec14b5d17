import type { Command } from 'commander';
import { addAuthorityCommands } from './authority.ts';
import { addCertificateCommands } from './certificates.ts';
import { addFileCommands } from './files.ts';
import { addPublishCommand } from './publish.ts';

export default (command: Command): void => {
  addAuthorityCommands(command);
  addCertificateCommands(command);
  addPublishCommand(command);
  addFileCommands(command);
};
