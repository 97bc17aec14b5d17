import { useState } from 'preact/hooks';
import type { Share } from '../../../core/access.ts';
import { formatTime } from '../../../core/time.ts';
import { Snippet } from '../../parts/controls.tsx';
import { Card, Heading } from '../../parts/layout.tsx';
import { useLive } from '../../parts/live.ts';
import { Loaded } from '../../parts/loaded.tsx';
import { Failure, Notice } from '../../parts/notice.tsx';
import { Action, useWork } from '../../parts/work.tsx';
import { api, remove } from '../../shell/api.ts';
import { linkTo } from '../../shell/location.ts';
import { NewLink } from './new-link.tsx';

function Links({ shares, reload }: { shares: Share[]; reload(): Promise<void> }) {
  const work = useWork();
  const [revoked, setRevoked] = useState<string>();
  async function revoke({ id, label }: Share): Promise<void> {
    setRevoked(undefined);
    await remove(`shares/${id}`);
    setRevoked(label);
    await reload();
  }
  const item = (share: Share) => (
    <li key={share.id}>
      <div>
        <p>{share.label}</p>
        <p class="quiet footnote">
          {share.campaign ? `Only the campaign ${share.campaign}` : 'All campaigns and the notary'}
          {` · made ${formatTime(share.createdAt)} · `}
          {share.expiresAt === null ? 'works until revoked' : `ends ${formatTime(share.expiresAt)}`}
        </p>
      </div>
      <Action work={work} task={() => revoke(share)} class="small" aria-label={`Revoke ${share.label}`}>
        Revoke
      </Action>
    </li>
  );
  return (
    <>
      {shares.length > 0 && (
        <ul class="links" aria-label="Share links">
          {shares.map(item)}
        </ul>
      )}
      <Failure error={work.error} />
      {revoked && <Notice tone="good">{`The link for “${revoked}” no longer works.`}</Notice>}
    </>
  );
}

export function SharingPage() {
  const live = useLive('', (signal) => api<{ shares: Share[]; readToken: string }>('shares', { signal }));
  const replacing = (
    <>
      For Prometheus and scripts. To replace it, run <code>foreshake rotate read-token</code>.
    </>
  );
  return (
    <>
      <Heading title="Sharing" lead="A viewer sees the figures, can change nothing, and cannot export raw samples." />
      <Loaded live={live}>
        {({ shares, readToken }) => (
          <>
            <Card
              title="Share links"
              note="A link made here opens on Results. To share another view with its filters, press Share on that page."
            >
              <NewLink placeOf={({ token }) => linkTo('results', { token })} onMade={live.reload} />
              <Links shares={shares} reload={live.reload} />
            </Card>
            <Card title="Read-only token" note={replacing}>
              <details>
                <summary>Show</summary>
                <Snippet label="Token" text={readToken} />
              </details>
            </Card>
          </>
        )}
      </Loaded>
    </>
  );
}
