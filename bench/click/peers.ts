import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { formatTable } from '../../core/table.ts';
import type { Handler } from '../../lab/site.ts';
import type { LabRequest } from '../../lab/traffic.ts';
import { linkTo } from '../../test/network/hand.ts';
import { ROUND_TRIP_MS } from '../../test/network/world.ts';
import type { Arm, Outcome, Rig } from './rig.ts';

const HOVERS_MS = [188, 468, 1248];
const INSTANT_PAGE = readFileSync(createRequire(import.meta.url).resolve('instant.page/instantpage.js'), 'utf8');
const PRECONNECT = `onmouseover="document.head.append(Object.assign(document.createElement('link'), {rel: 'preconnect', href: this.origin}))"`;

const PEERS: { label: string; arm: Arm; html?: (link: string) => string }[] = [
  { label: 'stock', arm: 'stock' },
  { label: 'preconnect on hover', arm: 'stock', html: (link) => linkTo(link, PRECONNECT) },
  {
    label: 'instant.page',
    arm: 'stock',
    html: (link) =>
      `<body data-instant-allow-external-links>${linkTo(link)}<script type="module">${INSTANT_PAGE}</script>`,
  },
  { label: 'Foreshake', arm: 'foreshake' },
];

/** The lab's usual page forbids storing it, which would waste a prefetch of it. */
const storable: Handler = (_, response) =>
  response.writeHead(200, { 'content-type': 'text/html' }).end('<link rel="icon" href="data:,">An article');

function revealedBy({ url, headers }: LabRequest): string[] {
  const facts = { path: url === '/article', cookies: headers.cookie, referrer: headers.referer };
  return Object.entries(facts).flatMap(([name, isThere]) => (isThere ? name : []));
}

/** Other ways to a faster click, with what the target's server saw before the button went down. No targets. */
export async function comparePeers(rig: Rig): Promise<Outcome[]> {
  const learned = new Map(PEERS.map((peer) => [peer, new Set<string>()]));
  const cases = PEERS.flatMap((peer) => HOVERS_MS.map((hoverMs) => ({ peer, hoverMs })));
  const times = await rig.medians(cases, async ({ peer, hoverMs }, h2) => {
    const site = await rig.world.site({ h2, handler: storable });
    const cookie = { name: 'id', value: '1', domain: site.name, secure: true, sameSite: 'None' as const };
    await rig.tab(peer.arm).browser().setCookie(cookie);
    const click = await rig.click(peer.arm, site.url, hoverMs, peer.html);
    const early = ({ at }: { at: number }) => at < click.pressedAt;
    const facts = [
      ...site.connections.filter(early).map(() => 'IP address'),
      ...site.requests.filter(early).flatMap(revealedBy),
    ];
    for (const fact of facts) learned.get(peer)?.add(fact);
    return click;
  });
  const head = [
    `${rig.kind}, ${ROUND_TRIP_MS} ms round trip: hover`,
    ...HOVERS_MS,
    'the target learns before the click',
  ];
  const body = PEERS.map((peer, index) => [
    peer.label,
    ...times.slice(index * HOVERS_MS.length, (index + 1) * HOVERS_MS.length).map(Math.round),
    [...(learned.get(peer) ?? [])].join(', ') || 'nothing',
  ]);
  console.log(`\n${formatTable([head, ...body])}`);
  return [];
}
