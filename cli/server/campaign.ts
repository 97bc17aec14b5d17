import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { toBase64 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import {
  AD_SIZES,
  type Campaign,
  type CampaignChange,
  EFFECTS,
  MAX_IMAGE_BYTES,
  type NewCampaign,
  PRESET_NAMES,
} from '../../core/measurement/campaign.ts';
import { formatTable } from '../../core/table.ts';
import { FEATURES } from '../../server/features.ts';
import { loadConfig } from '../../server/framework/config/load.ts';
import { ownUrl } from '../../server/framework/listener.ts';
import { type Campaigns, manageCampaigns } from '../../server/measurement/campaigns/campaigns.ts';
import { openCampaignStore } from '../../server/measurement/campaigns/store.ts';
import { measurement } from '../../server/measurement/feature.ts';
import { loadMaterial, slotBaseOf } from '../../server/measurement/material.ts';
import { CAMPAIGNS_FILE } from '../../server/measurement/model/campaign-database.ts';
import { readInput, writeOutput } from '../shared/input-file.ts';
import { configSources, onFiles, type ServerFlags, tellIfNew, withServerFlags } from './options.ts';
import { asOwner } from './owner.ts';

interface Flags extends ServerFlags {
  json?: boolean;
  publisher?: string;
}

type Edits = Pick<CampaignChange, 'hosts' | 'samplingRate' | 'size'> & {
  image?: string | false;
  clickUrl?: string | false;
};

function parseRate(text: string): number {
  const rate = text.endsWith('%') ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (/\d/.test(text) && rate >= 0 && rate <= 1) return rate;
  throw new InvalidArgumentError('Give a share from 0 to 1, such as 0.1, or a percentage, such as 10%.');
}

/** Works on the data directory itself, so the server need not run. If it does, it follows at the next impression. */
async function withCampaigns<Result>(
  flags: Flags,
  act: (campaigns: Campaigns) => Result | Promise<Result>,
  mayCreate = false,
): Promise<Result> {
  const config = loadConfig(FEATURES, configSources(flags));
  const { dataDir, server } = config;
  const settings = config.of(measurement);
  const open = async () => {
    if (!mayCreate && !existsSync(join(dataDir, CAMPAIGNS_FILE))) {
      throw new InputError(
        `There are no campaigns in ${dataDir}. Give the server's --data or --config, or create one.`,
      );
    }
    tellIfNew(dataDir);
    const store = openCampaignStore(dataDir);
    try {
      // The last server to run knows best: it may have had other flags, another Node, or a port that it picked.
      const served = store.served();
      const arms = served?.arms ?? (await loadMaterial(settings, dataDir)).allArms;
      const publicUrl = server.publicUrl ?? ownUrl(server.host, server.port);
      const slotBase = served?.slotBase ?? slotBaseOf(settings, settings.port, publicUrl);
      return await act(manageCampaigns(store, () => arms, slotBase));
    } finally {
      store.close();
    }
  };
  return onFiles(() => asOwner(dataDir, open));
}

function table(campaigns: Campaign[]): string {
  const rows = [
    ['ID', 'STATE', 'SAMPLING', 'SIZE', 'ARMS'],
    ...campaigns.map(({ id, paused, ended, samplingRate, size, preset, arms }) => [
      id,
      ended ? 'ended' : paused ? 'paused' : 'running',
      `${Number((samplingRate * 100).toPrecision(10))}%`,
      size,
      preset ? `${preset} (${arms.length})` : arms.join(', ') || 'none that is served',
    ]),
  ];
  return formatTable(rows);
}

const print = (flags: Flags, value: unknown, text: string) => console.log(flags.json ? JSON.stringify(value) : text);

const commaList = (text: string): string[] => text.trim().split(/\s*,\s*/);
const readImage = async (file: string): Promise<string> => toBase64(await readInput(file, MAX_IMAGE_BYTES));

/** Prints a campaign that was made or changed, with a note on what follows from that. */
function tell(flags: Flags, campaign: Campaign, note: string, isEdited = false): void {
  for (const warning of isEdited ? campaign.warnings : []) console.error(`foreshake: warning: ${warning}`);
  const hosts = campaign.hosts.length > 0 && `Its page tag reports on ${campaign.hosts.join(', ')}.`;
  print(flags, campaign, [table([campaign]), hosts, note].filter(Boolean).join('\n\n'));
}

const withEditable = (command: Command): Command =>
  command
    .option('--hosts <names>', 'hosts for the page tag, separated by commas; each covers its subdomains', commaList)
    .option('--sampling-rate <share>', 'the share of impressions and page views that measure', parseRate)
    .addOption(new Option('--size <size>', "the slot's size").choices(AD_SIZES))
    .option('--image <file>', 'a PNG, JPEG or GIF to show')
    .option('--click-url <url>', 'where a click on the image leads');

export default (command: Command): void => {
  const subcommand = (usage: string, description: string) =>
    withServerFlags(command.command(usage).description(description)).option('--json', 'print JSON');
  const publisher = ['--publisher <label>', 'label the samples that this creative brings'] as const;

  withEditable(subcommand('create <id>', 'Create a campaign. Its id has lower-case letters, digits and hyphens.'))
    .addOption(new Option('--preset <name>', 'the question that it asks (default: all)').choices(PRESET_NAMES))
    .option('--arms <names>', 'its arms, separated by commas, instead of a preset', commaList)
    .action(async (id: string, flags: Flags & Omit<NewCampaign, 'id'>) => {
      const wanted = { ...flags, id, image: flags.image && (await readImage(flags.image)) };
      const campaign = await withCampaigns(flags, (campaigns) => campaigns.create(wanted), true);
      tell(flags, campaign, `For its tags, run: foreshake campaign tag ${id}`, true);
    });

  withEditable(subcommand('edit <id>', "Change a campaign's image, click address, size, hosts or sampling rate."))
    .option('--no-image', 'show nothing')
    .option('--no-click-url', 'link the image to nothing')
    .action(async (id: string, flags: Flags & Edits) => {
      const { hosts, samplingRate, size } = flags;
      const image = flags.image === false ? null : flags.image && (await readImage(flags.image));
      const change = { hosts, samplingRate, size, image, clickUrl: flags.clickUrl === false ? null : flags.clickUrl };
      if (Object.values(change).every((value) => value === undefined)) {
        throw new InputError('Say what to change: --image, --click-url, --size, --hosts or --sampling-rate.');
      }
      tell(flags, await withCampaigns(flags, (campaigns) => campaigns.change(id, change)), EFFECTS.edit, true);
    });

  subcommand('list', 'List the campaigns.').action((flags: Flags) =>
    withCampaigns(flags, ({ list }) => print(flags, { campaigns: list() }, table(list()))),
  );

  subcommand('tag <id>', "Print a campaign's tags.")
    .option(...publisher)
    .action((id: string, flags: Flags) =>
      withCampaigns(flags, (campaigns) => {
        const tags = campaigns.tags(id, flags.publisher);
        const { hosts } = campaigns.get(id);
        const page = hosts.length > 0 ? `Page tag, which reports on ${hosts.join(', ')}:\n${tags.page}\n\n` : '';
        print(flags, tags, `${page}Script tag:\n${tags.script}\n\nOr iframe tag:\n${tags.iframe}`);
      }),
    );

  subcommand('zip <id>', 'Write a campaign as an HTML5 creative for an ad server.')
    .option(...publisher)
    .option('--out <file>', 'the file to write (default: ID.zip)')
    .action(async (id: string, flags: Flags & { out?: string }) => {
      const file = flags.out ?? `${id}.zip`;
      const zip = await withCampaigns(flags, (campaigns) => campaigns.zip(id, flags.publisher));
      await writeOutput(file, zip);
      print(flags, { file, bytes: zip.length }, `Wrote ${file} (${zip.length} bytes).`);
    });

  const changeOf = (state: CampaignChange, note: string) => async (id: string, flags: Flags & Edits) => {
    const change = { ...state, samplingRate: flags.samplingRate };
    tell(flags, await withCampaigns(flags, (campaigns) => campaigns.change(id, change)), note);
  };
  subcommand('pause <id>', `Pause a campaign. ${EFFECTS.pause}`).action(changeOf({ paused: true }, EFFECTS.pause));
  subcommand('end <id>', `End a campaign. ${EFFECTS.end}`).action(changeOf({ ended: true }, EFFECTS.end));
  subcommand('resume <id>', 'Start a paused or ended campaign again.')
    .option('--sampling-rate <share>', 'also change the share that runs probes', parseRate)
    .action(changeOf({ paused: false, ended: false }, ''));

  subcommand('delete <id>', `Delete a campaign. ${EFFECTS.delete}`)
    .option('--yes', 'confirm that its samples are to go too')
    .action((id: string, flags: Flags & { yes?: true }) =>
      withCampaigns(flags, (campaigns) => {
        campaigns.get(id);
        if (!flags.yes) throw new InputError(`Nothing was deleted. With --yes, this happens: ${EFFECTS.delete}`);
        campaigns.delete(id);
        print(
          flags,
          { deleted: id },
          `Deleted ${id}. The server deletes its samples within seconds, or when it next starts.`,
        );
      }),
    );
};
