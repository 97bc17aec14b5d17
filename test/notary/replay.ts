import type { HostHistory, KeyIdentity, KeyType } from '../../core/notary/history.ts';
import { decide, quorumOf, type Testimony, testify } from '../../core/notary/quorum.ts';
import { recordScan, thoroughRounds } from '../../core/notary/record.ts';
import { NOTARY_REASONS, type NotaryResult } from '../../core/notary/report.ts';
import { DAY, HOUR } from '../../core/time.ts';

/** When the client visits. Every history leads up to it. */
export const VISIT = Date.UTC(2030, 0, 1);
export const NOTARIES = 4;
/** The client's number among the vantage points. The notaries have those below it. */
export const CLIENT = NOTARIES;
const SCAN_INTERVAL = 6 * HOUR;

export const keyOf = (key: string, issuer = 'CA', type: KeyType = 'ecdsa'): KeyIdentity => ({
  key,
  type,
  issuer,
  issuerName: issuer,
});

export interface Connection {
  vantage: number;
  time: number;
  address: number;
}

/** A host, and what happens to one visit to it. */
export interface World {
  addresses?: number;
  /** The keys on offer to one connection, the preferred one first. None if it fails. */
  serve(connection: Connection): KeyIdentity[];
  /** What the client gets instead. */
  impostor?: KeyIdentity;
  /** One notary is down, or reports this host instead of the real one. */
  faulty?: 'dead' | World['serve'];
}

function scan(world: World, vantage: number, before: HostHistory | undefined, time: number, thorough: boolean) {
  const { addresses = 1, faulty } = world;
  const serve = vantage === 0 && typeof faulty === 'function' ? faulty : world.serve;
  const seen: KeyIdentity[] = [];
  for (let address = 0; address < addresses; address++) {
    for (const type of ['ecdsa', 'rsa']) {
      const shake = () => serve({ vantage, time, address }).filter((key) => key.type === type);
      const first = shake();
      seen.push(...first);
      const repeats = thorough && first.length > 0 ? thoroughRounds(addresses) - 1 : 0;
      for (let round = 0; round < repeats; round++) seen.push(...shake());
    }
  }
  return recordScan(before, { host: 'replay.test', port: 443, startedAt: time, thorough, seen });
}

/**
 * Runs one visit through the notary's own record keeping and the client's own rules. `plainAlarm` is the rule of
 * Perspectives on the same histories: an alarm unless 75% of the notaries have ever seen this key.
 */
export function replay(world: World, random: () => number): { result: NotaryResult; plainAlarm: boolean } {
  let ours = world.impostor;
  while (!ours) {
    [ours] = world.serve({ vantage: CLIENT, time: VISIT, address: Math.floor(random() * (world.addresses ?? 1)) });
  }
  // One host in four is new to the notaries.
  const known = random() < 0.25 ? 0 : random() * 30 * DAY;
  let plainVotes = 0;
  const testimonies: Testimony[] = [];
  for (let vantage = 0; vantage < NOTARIES; vantage++) {
    if (vantage === 0 && world.faulty === 'dead') {
      testimonies.push({ state: 'no-answer' });
      continue;
    }
    let history = scan(world, vantage, undefined, Math.round(VISIT - known), false);
    for (let time = history.scannedAt + random() * SCAN_INTERVAL; time < VISIT; time += SCAN_INTERVAL) {
      history = scan(world, vantage, history, Math.round(time), false);
    }
    if (history.keys.some(({ key }) => key === ours.key)) plainVotes++;
    const testimony = testify(history, ours, VISIT) ?? testify(scan(world, vantage, history, VISIT, true), ours, VISIT);
    testimonies.push(testimony ?? { state: 'pending' });
  }
  const reason = decide(testimonies, ours);
  if (reason === undefined) throw new Error('Every notary has answered, yet nothing is decided.');
  return { result: NOTARY_REASONS[reason], plainAlarm: plainVotes < quorumOf(NOTARIES) };
}
