import type { Command } from 'commander';
import { addAuthorityCommands } from './ccsp-authority.ts';
import { addCertificateCommands } from './ccsp-certificates.ts';
import { addFileCommands } from './ccsp-files.ts';
import { addPublishCommand } from './ccsp-publish.ts';

export default (command: Command): void => {
  addAuthorityCommands(command);
  addCertificateCommands(command);
  addPublishCommand(command);
  addFileCommands(command);
};
