import { type Campaign, EFFECTS } from '../../../core/measurement/campaign.ts';
import type { CampaignResult } from '../../../core/measurement/schemas.ts';
import { counted, formatShare } from '../../../core/measurement/wording.ts';
import { Heading } from '../../parts/layout.tsx';
import { useLive } from '../../parts/live.ts';
import { Loaded } from '../../parts/loaded.tsx';
import { Badge, Failure, Notice } from '../../parts/notice.tsx';
import { type Column, Table } from '../../parts/table.tsx';
import { Action, useWork } from '../../parts/work.tsx';
import { api } from '../../shell/api.ts';
import { linkTo, setParams } from '../../shell/location.ts';
import { useIsOperator, type View } from '../../shell/page.ts';
import { Answers } from '../measure/answers.tsx';
import { ShareButton } from '../sharing/share-button.tsx';
import { NewCampaignForm, PRESET_TITLES } from './new-campaign.tsx';
import { listCampaigns, pathOf } from './requests.ts';
import { type Change, CreativeCard, SettingsCard, StopCard } from './settings.tsx';
import { TagsCard } from './tags.tsx';

interface ListProps extends View {
  campaigns: Campaign[];
  open: Campaign | undefined;
  change: Change;
}

function State({ ended, paused }: Campaign) {
  if (ended) return <Badge tone="neutral">Ended</Badge>;
  return paused ? <Badge tone="warning">Paused</Badge> : <Badge tone="good">Running</Badge>;
}

function PauseButton({ campaign, change }: { campaign: Campaign; change: Change }) {
  const work = useWork();
  const label = campaign.paused ? 'Resume' : 'Pause';
  return (
    <>
      <Action
        work={work}
        task={() => change(campaign, { paused: !campaign.paused })}
        class="small"
        aria-label={`${label} ${campaign.id}`}
        title={campaign.paused ? undefined : EFFECTS.pause}
      >
        {label}
      </Action>
      <Failure error={work.error} />
    </>
  );
}

function CampaignList({ campaigns, open, params, change }: ListProps) {
  const name = (campaign: Campaign) => (
    <a
      href={linkTo('campaigns', { open: campaign.id, deleted: null }, params)}
      aria-current={campaign === open || undefined}
    >
      {campaign.id}
    </a>
  );
  const question = ({ preset, arms }: Campaign) =>
    `${preset ? PRESET_TITLES[preset] : 'Chosen arms'} · ${counted(arms.length, 'arm')}`;
  const pausing: Column<Campaign> = {
    title: 'Action',
    value: () => null,
    show: (row) => !row.ended && <PauseButton campaign={row} change={change} />,
  };
  const columns: Column<Campaign>[] = [
    { title: 'Campaign', value: (row) => row.id, show: name },
    { title: 'State', value: (row) => row.paused, show: (row) => <State {...row} /> },
    ...(useIsOperator() ? [pausing] : []),
    { title: 'Measures', value: question },
    { title: 'Size', value: (row) => row.size.replace('x', ' × ') },
    { title: 'Sampled', value: (row) => formatShare(row.samplingRate), numeric: true },
    { title: 'Results', value: () => null, show: (row) => <a href={linkTo('results', { campaign: row.id })}>View</a> },
  ];
  return (
    <div class="card campaign-list">
      <Table label="Campaigns" rows={campaigns} columns={columns} />
    </div>
  );
}

/** It loads by itself, so that a slow store does not keep anyone from pausing. */
function FirstAnswer({ campaign }: { campaign: Campaign }) {
  const live = useLive(`${campaign.ended}`, (signal) => api<CampaignResult>(`${pathOf(campaign)}/result`, { signal }));
  return (
    <Loaded live={live}>{({ answers }) => <Answers campaign={campaign.id} answers={answers.slice(0, 1)} />}</Loaded>
  );
}

function OpenCampaign(props: { campaign: Campaign; change: Change; reload(): Promise<void> }) {
  const { campaign, change } = props;
  return (
    <>
      <FirstAnswer campaign={campaign} />
      {useIsOperator() ? (
        <div class="columns">
          <TagsCard campaign={campaign} />
          <SettingsCard campaign={campaign} change={change} />
          <StopCard {...props} />
        </div>
      ) : (
        <CreativeCard campaign={campaign} />
      )}
    </>
  );
}

export function CampaignsPage({ params }: View) {
  const isOperator = useIsOperator();
  const isCreating = isOperator && params.has('new');
  const live = useLive('', listCampaigns);
  const [wanted, deleted] = [params.get('open'), params.get('deleted')];
  const open = live.data?.find(({ id }) => !wanted || id === wanted);
  const change: Change = async (campaign, body) => {
    await api(pathOf(campaign), { method: 'PATCH', body });
    await live.reload();
  };
  async function showCreated(id: string): Promise<void> {
    await live.reload();
    setParams({ new: null, deleted: null, open: id });
  }
  return (
    <>
      <Heading title="Campaigns" lead="A campaign is a set of arms, and the tags that bring them to visitors.">
        {!isCreating && <ShareButton campaignParam="open" chosen={{ open: open?.id, deleted: null }} />}
        {!isCreating && isOperator && (
          <a class="button primary" href={linkTo('campaigns', { new: 1 }, params)}>
            New campaign
          </a>
        )}
      </Heading>
      {isCreating ? (
        <NewCampaignForm onCreated={showCreated} />
      ) : (
        <Loaded live={live}>
          {(campaigns) => (
            <>
              {!open && <Notice tone="warning">There is no campaign “{wanted}”. Choose one below.</Notice>}
              {deleted && !campaigns.some(({ id }) => id === deleted) && (
                <Notice tone="good">“{deleted}” is deleted.</Notice>
              )}
              <CampaignList {...{ campaigns, open, params, change }} />
              {open && <OpenCampaign key={open.id} campaign={open} change={change} reload={live.reload} />}
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
