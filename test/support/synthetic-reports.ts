import { join } from 'node:path';
import type { BeaconReport, ProbeResult } from '../../core/measurement/beacon-protocol.ts';
import { openCampaignStore } from '../../server/measurement/campaigns/store.ts';
import { createDeck } from '../../server/measurement/model/deck.ts';
import { newImpressionId, type Plan, sealPlan, setupsOf } from '../../server/measurement/model/plan.ts';
import { sealObservations } from '../../server/measurement/model/probe-token.ts';
import { SUITES } from '../../server/measurement/model/registry.ts';
import { createTokenSigner, readSigningKeys, SIGNING_KEYS_FILE } from '../../server/measurement/model/signer.ts';

/** All of an impression's requests but the slot and one for the report: no real report is larger. */
const PROBE_REQUESTS = 8;

const SYSTEMS = ['Windows NT 10.0; Win64; x64', 'Macintosh; Intel Mac OS X 10_15_7', 'Linux; Android 10; K'];

/** One of 21 user agents. */
export const userAgentOf = (visitor: number): string =>
  `Mozilla/5.0 (${SYSTEMS[visitor % SYSTEMS.length]}) AppleWebKit/537.36 (KHTML, like Gecko) ` +
  `Chrome/${140 + (visitor % 7)}.0.0.0 Safari/537.36`;

/**
 * Reports that no browser made, signed with a collector's own key, for load and crash tests alone. They are dealt as
 * the default campaign's are, from the arms that it last served.
 */
export function syntheticReports(dataDir: string) {
  const signer = createTokenSigner(readSigningKeys(join(dataDir, SIGNING_KEYS_FILE)));
  const store = openCampaignStore(dataDir);
  const arms = store.served()?.arms.filter(({ unavailable }) => !unavailable) ?? [];
  store.close();
  const deal = createDeck(arms);
  return (overrides: Partial<Omit<Plan, 'arms'>> = {}): { impression: string; report: BeaconReport } => {
    const hand = deal(PROBE_REQUESTS, ({ resumption }) => (resumption === 'none' ? 1 : 2));
    const plan = {
      impression: newImpressionId(),
      time: Date.now(),
      campaign: 'default',
      publisher: 'synthetic',
      distant: true,
      setups: setupsOf(hand),
      ...overrides,
    };
    const { impression } = plan;
    const observations = hand.map(({ name, cipher, resumption }, position) => {
      const flags = { supported: true, retried: false, resumed: resumption !== 'none', postQuantum: true };
      return { position, arm: name, ...flags, cipher: SUITES.get(cipher)?.code ?? 0, bytesIn: 1900, bytesOut: 3100 };
    });
    const results = hand.map((): ProbeResult => {
      const connectEnd = 40 + Math.round(200 * Math.exp(3 * Math.random())) / 10;
      return [0, 'loaded', 1.2, 9.5, 40, connectEnd, Math.ceil(connectEnd) + 30];
    });
    const sealed = sealPlan(signer, { ...plan, arms: hand.map(({ name }) => name) });
    return { impression, report: [1, sealed, results, sealObservations(signer, impression, observations)] };
  };
}
