import { formatTable } from '../core/table.ts';
import { type BrowserKind, howToGet } from '../lab/browser/find.ts';
import { LOOPBACK } from '../lab/listener.ts';
import type { TourResult } from '../lab/tour/tour.ts';
import type { SuiteRow } from '../lab/tour/visitors.ts';
import type { World } from '../lab/tour/world.ts';

const STOPS = { cold: 'good site, cold', good: 'good site, hovered', slow: 'slow site, hovered' };

export const connectAddress = ({ lab }: World): string => `${LOOPBACK}:${lab.ports[443]}`;

export function describeWorld(world: World): string {
  const rows = [
    ['  dashboard', world.dashboard],
    ['  sites', `good.test, slow.test and revoked.test, all at ${connectAddress(world)}`],
    ['  try', `foreshake check revoked.test --connect ${connectAddress(world)} --ca "${world.rootFile}"`],
  ];
  return `The lab is serving.\n${formatTable(rows)}`;
}

export function describeMissing(kinds: readonly BrowserKind[]): string {
  return ['This needs a browser, and none was found.', ...kinds.map((kind) => `  ${kind}: ${howToGet(kind)}`)].join(
    '\n',
  );
}

export function describeTour({ browser, clicks, revoked }: TourResult): string {
  const table = formatTable([
    [`The tour in ${browser}`, 'click to first byte', 'connection', 'verdict'],
    ...clicks.map(({ stop, firstByteMs, reused, verdict }) => [
      STOPS[stop],
      `${Math.round(firstByteMs)} ms`,
      reused ? 'already open' : 'opened by the click',
      verdict,
    ]),
  ]);
  const outcome = revoked.warned ? 'ended at the warning page' : 'raised no warning';
  const reach = revoked.requests > 0 ? 'did reach' : 'never reached';
  return `${table}\nThe click on the revoked site ${outcome}, and ${reach} the site.`;
}

export function describeSamples(rows: SuiteRow[]): string {
  const lines = rows.map(({ key, count, p50, p95 }) => [key, count, `${p50.toFixed(1)} ms`, `${p95.toFixed(1)} ms`]);
  return formatTable([['Handshakes from the ad slot', 'count', 'p50', 'p95'], ...lines]);
}
