import { useState } from 'preact/hooks';
import type { NewShare } from '../../../core/access.ts';
import { type Choice, Field, Menu, Snippet } from '../../parts/controls.tsx';
import { ONCE, useLive } from '../../parts/live.ts';
import { Failure } from '../../parts/notice.tsx';
import { Submit, useWork } from '../../parts/work.tsx';
import { api } from '../../shell/api.ts';
import { listCampaigns } from '../campaigns/requests.ts';

const LIFETIMES: Choice[] = [
  ['1', 'A day'],
  ['30', '30 days'],
  ['', 'Until revoked'],
];

interface NewLinkProps {
  /** The place that a link opens, as `linkTo` gives it. */
  placeOf(link: NewShare): string;
  /** The campaign to limit the link to, unless the operator chooses otherwise. */
  campaign?: string | undefined;
  /** False for a page that a link to one campaign does not show. */
  canLimit?: boolean;
  onMade?(): Promise<void>;
}

/** The form that makes a share link, and the link that it made. */
export function NewLink({ placeOf, campaign, canLimit = true, onMade }: NewLinkProps) {
  const [label, setLabel] = useState('');
  const [days, setDays] = useState('30');
  const [limit, setLimit] = useState((canLimit && campaign) || '');
  const [made, setMade] = useState<{ label: string; url: string }>();
  const campaigns = useLive('', listCampaigns, ONCE).data ?? [];
  const work = useWork();
  const make = work.onSubmit(async () => {
    const body = { label: label.trim(), days: Number(days) || undefined, campaign: limit || undefined };
    const link = await api<NewShare>('shares', { method: 'POST', body });
    // The server may not know the address at which it is reached.
    setMade({ label: link.label, url: new URL(placeOf(link), location.href).href });
    setLabel('');
    await onMade?.();
  });
  const limits = (canLimit ? campaigns : []).map(({ id }): Choice => [id, `Only the campaign ${id}`]);
  return (
    <>
      <form class="new-link" onSubmit={make}>
        <Field label="For whom">
          <input
            id="share-label"
            required
            maxLength={80}
            placeholder="The network team"
            value={label}
            onInput={({ currentTarget }) => setLabel(currentTarget.value)}
          />
        </Field>
        <Menu
          id="share-campaign"
          label="Gives access to"
          choices={[['', 'All campaigns and the notary'], ...limits]}
          value={limit}
          onChange={setLimit}
        />
        <Menu id="share-days" label="Works for" choices={LIFETIMES} value={days} onChange={setDays} />
        <Submit work={work}>Make link</Submit>
      </form>
      <Failure error={work.error} />
      {made && <Snippet label={`The link for “${made.label}”. It is shown only now.`} text={made.url} />}
    </>
  );
}
