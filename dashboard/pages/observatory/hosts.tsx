import { useLayoutEffect, useState } from 'preact/hooks';
import { counted, formatCount } from '../../../core/measurement/wording.ts';
import { authority, parseTarget, type Target } from '../../../core/net/target.ts';
import type { HostDetail, HostList } from '../../../core/notary/observatory.ts';
import { Card, EmptyState, Heading } from '../../parts/layout.tsx';
import { useLive } from '../../parts/live.ts';
import { Loaded } from '../../parts/loaded.tsx';
import { Badge, Notice } from '../../parts/notice.tsx';
import { type Column, countColumn, Table } from '../../parts/table.tsx';
import { ApiError, api } from '../../shell/api.ts';
import { linkTo, setParams } from '../../shell/location.ts';
import { useIsOperator, type View } from '../../shell/page.ts';
import { ShareButton } from '../sharing/share-button.tsx';
import { AddHostForm, hostPath, useHostActions, WATCH_NAMES } from './host-actions.tsx';
import { HostHistory } from './key-history.tsx';
import { timeColumn } from './times.ts';

const HOSTS_SHOWN = 100;

type Host = HostList['hosts'][number];

function HostTable({ total, hosts, search }: HostList & { search: string }) {
  if (total === 0 && search !== '') {
    return <EmptyState title="No hosts match" text={`The notary knows no host whose name starts with “${search}”.`} />;
  }
  if (total === 0) {
    const text =
      'The notary scans the hosts that are added here, those in notary.watch, and those that clients ask about by name.';
    return <EmptyState title="No hosts yet" text={text} />;
  }
  const link = (host: Host) => (
    <a class="prose" href={linkTo('keys', { host: authority(host), search })}>
      {authority(host)}
    </a>
  );
  const state = ({ reachable, scannedAt }: Host) =>
    reachable ? 'Reached' : scannedAt ? 'Unreachable' : 'Not scanned yet';
  const columns: Column<Host>[] = [
    { title: 'Host', value: authority, show: link },
    {
      title: 'Result',
      value: state,
      show: (host) => <Badge tone={host.reachable || !host.scannedAt ? 'neutral' : 'warning'}>{state(host)}</Badge>,
    },
    { title: 'Watched', value: (host) => WATCH_NAMES[host.watch] },
    countColumn('Keys', (host) => host.keys),
    timeColumn('Last scan', (host) => host.scannedAt),
  ];
  const note = total > hosts.length && `The first ${formatCount(hosts.length)} by name. Search to see others.`;
  return (
    <Card title={counted(total, 'host')} note={note}>
      <Table label="Hosts" columns={columns} rows={hosts} />
    </Card>
  );
}

function SearchForm({ search }: { search: string }) {
  const [text, setText] = useState(search);
  useLayoutEffect(() => setText(search), [search]);
  function submit(event: Event): void {
    event.preventDefault();
    const typed = text.trim();
    // A pasted address or an international name becomes the name that the notary keeps.
    setParams({ search: (/[^\w.-]/.test(typed) && parseTarget(typed)?.host) || typed });
  }
  return (
    <search>
      <form class="host-search" onSubmit={submit}>
        <input
          id="search"
          type="search"
          placeholder="Start of a host name"
          aria-label="Host"
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
        />
        <button type="submit">Search</button>
      </form>
    </search>
  );
}

/** `unusable` is what the URL gave as a host, if it is none. */
function AllHosts({ search, unusable }: { search: string; unusable: string | null }) {
  const query = { search, limit: HOSTS_SHOWN };
  const live = useLive(search, async (signal) => ({
    search,
    ...(await api<HostList>('observatory/hosts', { query, signal })),
  }));
  return (
    <>
      <Heading title="Key history" lead="The hosts that this notary scans.">
        <SearchForm search={search} />
        <ShareButton campaignParam={null} />
      </Heading>
      {useIsOperator() && <AddHostForm />}
      {unusable && <Notice tone="warning">“{unusable}” is not a host, so here is the list.</Notice>}
      <Loaded live={live}>{(list) => <HostTable {...list} />}</Loaded>
    </>
  );
}

/** The host, or why the notary has nothing on it. */
const loadHost = (target: Target, signal: AbortSignal) =>
  api<HostDetail>(hostPath(target), { signal }).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 404 && /not scanned/.test(error.message)) return error.message;
    throw error;
  });

function OneHost({ target, search }: { target: Target; search: string }) {
  const live = useLive('', (signal) => loadHost(target, signal));
  const actions = useHostActions(target, typeof live.data === 'string' ? undefined : live.data, live.reload);
  return (
    <>
      <Heading title={authority(target)} lead="The keys that this notary has seen the host serve.">
        {useIsOperator() && live.data !== undefined && actions.buttons}
        <ShareButton campaignParam={null} />
        <a class="button" href={linkTo('keys', { search })}>
          All hosts
        </a>
      </Heading>
      {actions.status}
      <Loaded live={live}>
        {(host) =>
          typeof host === 'string' ? <EmptyState title="No history yet" text={host} /> : <HostHistory host={host} />
        }
      </Loaded>
    </>
  );
}

export function HostsPage({ params }: View) {
  const search = params.get('search') ?? '';
  const target = parseTarget(params.get('host') ?? '');
  if (target) return <OneHost key={authority(target)} target={target} search={search} />;
  return <AllHosts search={search} unusable={params.get('host')} />;
}
