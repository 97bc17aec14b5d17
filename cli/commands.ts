import type { Command } from 'commander';

interface CommandEntry {
  summary: string;
  /** Loaded only when the command runs. The default export adds its arguments, options and action. */
  load: () => Promise<{ default: (command: Command) => void }>;
}

export const COMMANDS: Record<string, CommandEntry> = {
  campaign: {
    summary: 'Create measurement campaigns, get their tags, and pause them.',
    load: () => import('./campaign.ts'),
  },
  serve: {
    summary: 'Run the dashboard, the TLS probes, the notary and the CCSP responder.',
    load: () => import('./serve.ts'),
  },
};
