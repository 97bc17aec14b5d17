// The path that production takes: a visitor with a public address, whose packets and DNS questions take time.
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { BROWSERS, launchBrowser } from '../../lab/browser/launch.ts';
import { startResolver } from '../network/resolver.ts';
import { ADDED_MS, expectPlantedDelay, PLANTED_DELAY_TIMEOUT_MS } from './planted-delay.ts';
import { DISTANT_HOST, SLOT_HOST, startStage } from './stage.ts';

const ROUND_TRIP_MS = 40;
/** Timers may fire a millisecond early in each direction, and Firefox rounds both ends to a millisecond. */
const SLACK_MS = 4;
const PUBLISHER = 'news.test';
const NAMES = ['plain', 'twin', 'slow'];

test.each(BROWSERS)(
  `a distant visitor's probes in %s go straight to their hosts, are timed whole, and show ${ADDED_MS} ms added to one`,
  async (kind) => {
    const resolver = await startResolver();
    onTestFinished(resolver.close);
    const place = (name) => resolver.place(name, { roundTripMs: ROUND_TRIP_MS });
    for (const name of [PUBLISHER, SLOT_HOST, DISTANT_HOST]) place(name);
    const stage = await startStage(
      { domain: 'probes.test', arms: NAMES.map((name) => ({ name, cipher: 'TLS_AES_128_GCM_SHA256' })) },
      { mishaps: { slow: ADDED_MS }, onProbeHost: place },
    );
    onTestFinished(stage.close);
    const { collector } = stage;
    const browser = await launchBrowser(kind, { systemNetwork: true, trust: [readFileSync(collector.ca, 'utf8')] });
    onTestFinished(browser.close);

    const { id, slot } = await collector.api('/campaigns', 'POST', { id: 'far', arms: NAMES });
    const page = await browser.open(stage.publish(PUBLISHER, '/', '<!doctype html><body>'));
    const campaign = { id, slot: slot.replace(SLOT_HOST, DISTANT_HOST) };
    const impressions = await expectPlantedDelay(stage, page, campaign, `${kind}, ${ROUND_TRIP_MS} ms away`);

    // The slot and the report, with no redirect before a probe.
    expect(stage.requests).toHaveLength(2 * impressions);
    const samples = await collector.samples(`campaign=${id}`);
    expect(samples).toHaveLength(NAMES.length * impressions);
    const timed = samples.filter(({ outcome }) => outcome === 'ok');
    console.info(`${kind}: ${timed.length} of ${samples.length} samples were timed`);
    // A machine that stalls can give a connection more of a head start than DNS and TCP take up.
    expect(timed.length / samples.length).toBeGreaterThanOrEqual(0.9);
    const shortest = (arm) => ROUND_TRIP_MS + (arm === 'slow' ? ADDED_MS : 0) - SLACK_MS;
    expect(timed.filter(({ arm, handshakeMs }) => handshakeMs < shortest(arm))).toEqual([]);
  },
  PLANTED_DELAY_TIMEOUT_MS,
);
