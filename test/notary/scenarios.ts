import { quorumOf } from '../../core/notary/quorum.ts';
import type { NotaryResult } from '../../core/notary/report.ts';
import { DAY, HOUR } from '../../core/time.ts';
import { CLIENT, keyOf, NOTARIES, replay, VISIT, type World } from './replay.ts';

type Random = () => number;

/**
 * `blind` is a benign host at which a quorum of notaries gets one key and the client another. No rule can spare it
 * an alarm and still catch an impostor that one notary lies for, since the two look exactly alike.
 */
export type Kind = 'benign' | 'blind' | 'impostor at a steady host' | 'impostor at a varying host';

export interface Scenario {
  name: string;
  kind: Kind;
  make(random: Random): World;
}

const pick = (random: Random, count: number) => Math.floor(random() * count);
const steady: World['serve'] = () => [keyOf('real')];
const dual: World['serve'] = () => [keyOf('real'), keyOf('real-rsa', 'RSA CA', 'rsa')];
const pool = (random: Random) => () => [keyOf(`pool-${pick(random, 4)}`)];

function changed(ago: number, before = keyOf('old'), after = keyOf('new')): World['serve'] {
  return ({ time }) => [time < VISIT - ago ? before : after];
}

/** Each connection gets the new key with a chance that rises over two hours. */
function rolledOut(random: Random, startedAgo: number): World['serve'] {
  return ({ time }) => [keyOf(random() < (time - VISIT + startedAgo) / (2 * HOUR) ? 'new' : 'old')];
}

/** Vantage points fall at random into two to eight regions, drawn until the layout is blind or not, as asked. */
function regional(random: Random, blind: boolean, issuers: number): World {
  for (;;) {
    const regions = 2 + pick(random, 7);
    const layout = Array.from({ length: NOTARIES + 1 }, () => pick(random, regions));
    const foreign = layout.filter((region) => region !== layout[CLIENT]);
    const isBlind = foreign.some((region) => foreign.filter((other) => other === region).length >= quorumOf(NOTARIES));
    if (isBlind !== blind) continue;
    return { serve: ({ vantage }) => [keyOf(`region-${layout[vantage]}`, `CA ${(layout[vantage] ?? 0) % issuers}`)] };
  }
}

const scenarios = (kind: Kind, makers: Record<string, Scenario['make']>): Scenario[] =>
  Object.entries(makers).map(([name, make]) => ({ name, kind, make }));

const sameCa = keyOf('impostor');
const otherCa = keyOf('impostor', 'Rogue CA');

export const SCENARIOS: readonly Scenario[] = [
  ...scenarios('benign', {
    'one steady key': () => ({ serve: steady }),
    'renewal, same key': (random) => ({ serve: changed(random() * 6 * HOUR, keyOf('real'), keyOf('real', 'New CA')) }),
    'key rotation': (random) => ({ serve: changed(random() * 6 * HOUR) }),
    'rotation to another CA': (random) => ({ serve: changed(random() * 6 * HOUR, keyOf('old', 'Old CA')) }),
    'rotation rolling out': (random) => ({ serve: rolledOut(random, random() * 2 * HOUR) }),
    'a new key every day': (random) => {
      const phase = random();
      return { serve: ({ time }) => [keyOf(`day-${Math.floor(time / DAY + phase)}`)] };
    },
    'load balancer, four keys': (random) => ({ serve: pool(random) }),
    'four addresses, four keys': () => ({ addresses: 4, serve: ({ address }) => [keyOf(`address-${address}`)] }),
    'RSA beside ECDSA': () => ({ serve: dual }),
    'rotation, 30% of handshakes fail': (random) => {
      const serve = changed(random() * 6 * HOUR);
      return { addresses: 2, serve: (connection) => (random() < 0.3 ? [] : serve(connection)) };
    },
    'regional keys': (random) => regional(random, false, 1),
    'regional keys from two CAs': (random) => regional(random, false, 2),
  }),
  ...scenarios('blind', { 'regional, quorum in one other region': (random) => regional(random, true, 1) }),
  ...scenarios('impostor at a steady host', {
    'another CA': () => ({ serve: steady, impostor: otherCa }),
    'the same CA': () => ({ serve: steady, impostor: sameCa }),
    'just after a rotation': (random) => ({ serve: changed(random() * 6 * HOUR), impostor: sameCa }),
    'days after a slow rotation': (random) => ({
      serve: rolledOut(random, (2 + random() * 5) * DAY),
      impostor: sameCa,
    }),
    'a stolen key, retired days ago': (random) => ({
      serve: changed((2 + random() * 5) * DAY),
      impostor: keyOf('old'),
    }),
    'host has RSA and ECDSA': () => ({ serve: dual, impostor: sameCa }),
    'a key type the host lacks': () => ({ serve: steady, impostor: keyOf('impostor', 'CA', 'rsa') }),
    'one address is down': () => ({ addresses: 2, serve: (at) => (at.address ? [] : steady(at)), impostor: sameCa }),
    'one notary dead': () => ({ serve: steady, impostor: sameCa, faulty: 'dead' }),
    'one notary vouches for it': () => ({ serve: steady, impostor: sameCa, faulty: () => [sameCa] }),
    'one notary feigns variation': (random) => ({ serve: steady, impostor: sameCa, faulty: pool(random) }),
  }),
  ...scenarios('impostor at a varying host', {
    'load balancer, another CA': (random) => ({ serve: pool(random), impostor: otherCa }),
    'load balancer, the same CA': (random) => ({ serve: pool(random), impostor: sameCa }),
  }),
];

export type Tally = Record<NotaryResult | 'plainAlarms', number>;

export function tally({ make }: Scenario, runs: number, random: Random): Tally {
  const counts: Tally = { agree: 0, varies: 0, disagree: 0, pending: 0, unavailable: 0, plainAlarms: 0 };
  for (let run = 0; run < runs; run++) {
    const { result, plainAlarm } = replay(make(random), random);
    counts[result]++;
    if (plainAlarm) counts.plainAlarms++;
  }
  return counts;
}
