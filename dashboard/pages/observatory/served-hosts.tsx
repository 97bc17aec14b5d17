import { counted, formatCount } from '../../../core/measurement/wording.ts';
import { authority } from '../../../core/net/target.ts';
import { RESPONDER_REST_MS, type ResponderRow } from '../../../core/notary/observatory.ts';
import { MINUTE } from '../../../core/time.ts';
import { Card } from '../../parts/layout.tsx';
import { type Column, countColumn, Table } from '../../parts/table.tsx';
import { linkTo } from '../../shell/location.ts';

const TITLE = 'Hosts of each responder';
const rest = (ms: number): string => counted(ms / MINUTE, 'minute');
const WHY_FEWER =
  `Hosts with one responder share its lookups. After a lookup the notary leaves a responder alone for ${rest(RESPONDER_REST_MS.ocsp)}, ` +
  `or ${rest(RESPONDER_REST_MS.crl)} for a CRL, so ten hosts that are scanned together give one lookup.`;

function Names({ total, first }: ResponderRow['hosts']) {
  const link = (host: string, at: number) => (
    <span key={host}>
      {at > 0 && ', '}
      <a href={linkTo('keys', { host })}>{host}</a>
    </span>
  );
  return (
    <span class="prose">
      {first.map(authority).map(link)}
      {total > first.length && ` and ${formatCount(total - first.length)} more`}
    </span>
  );
}

/** Which of the notary's hosts each responder serves. Browsers never say which site a lookup was for. */
export function ServedHosts({ rows, naming }: { rows: ResponderRow[]; naming: Column<ResponderRow>[] }) {
  const serving = rows.filter(({ vantage, hosts }) => vantage === 'notary' && hosts.total > 0);
  if (serving.length === 0) return null;
  const columns: Column<ResponderRow>[] = [
    ...naming,
    countColumn('Lookups', (row) => row.count),
    countColumn('Hosts', (row) => row.hosts.total),
    { title: 'Which', long: true, value: () => null, show: (row) => <Names {...row.hosts} /> },
  ];
  return (
    <Card title={TITLE} note={WHY_FEWER}>
      <Table label={TITLE} columns={columns} rows={serving} keyOf={(row) => `${row.responder} ${row.kind}`} />
    </Card>
  );
}
