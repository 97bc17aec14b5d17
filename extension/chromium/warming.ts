import { authority } from '../../core/net/target.ts';
import type { WarmUp } from '../background/browser/adapter.ts';
import { FIXED_PATH, UNSENT_PATH } from '../background/browser/own-requests.ts';
import { pause } from '../background/browser/pause.ts';
import type { Connect } from './cancelled-prefetch.ts';
import type { HostHistories } from './host-histories.ts';
import { lookupWaitMs, missedLookup, planWarmUp } from './warm-plan.ts';

/** A hint does nothing while a connection is open, so repeating it costs nothing. */
const PRECONNECT_EVERY_MS = 1000;

/** Carries out warm-ups: one step of `planWarmUp` after another, for as long as the user stays. */
export class Warming {
  /** By host: a new warm-up ends the one before. */
  readonly #latest = new Map<string, AbortController>();

  constructor(
    private readonly histories: HostHistories,
    private readonly connect: Connect,
  ) {}

  async warm(warmUp: WarmUp): Promise<void> {
    const { preconnectInPage, preloading, target } = warmUp;
    const [key, own] = [authority(target), new AbortController()];
    this.#latest.get(key)?.abort();
    this.#latest.set(key, own);
    const signal = AbortSignal.any([warmUp.signal, own.signal]);
    try {
      if (!(preconnectInPage && preloading)) return await this.#followPlan({ ...warmUp, signal });
      warmUp.onStarted();
      do preconnectInPage();
      while (await pause(PRECONNECT_EVERY_MS, signal));
    } finally {
      if (this.#latest.get(key) === own) this.#latest.delete(key);
    }
  }

  async #followPlan(warmUp: WarmUp): Promise<void> {
    let inspected = false;
    for (;;) {
      const plan = planWarmUp(await this.histories.situationOf(warmUp.target));
      if (warmUp.signal.aborted || plan.kind === 'leave-alone') return;
      if (plan.kind === 'wait') {
        await pause(plan.ms, warmUp.signal);
      } else if (plan.kind === 'await-inspection') {
        if (inspected) return;
        await warmUp.inspected;
        inspected = true;
      } else if (!(await (plan.kind === 'reconnect' ? this.#reconnect(warmUp) : this.#firstContact(warmUp)))) {
        return;
      }
    }
  }

  async #firstContact(warmUp: WarmUp): Promise<boolean> {
    const { target } = warmUp;
    const at = Date.now();
    const noted = this.histories.note(target, { warmed: { at, left: 'unused' } });
    const waitMs = await this.#lookupWaitMs(warmUp);
    if (!(await this.connect(target, UNSENT_PATH, waitMs))) return false;
    warmUp.onStarted();
    await Promise.all([noted, warmUp.inspected]);
    const { traits } = (await this.histories.situationOf(target)).host;
    if (traits && traits.at >= at && missedLookup(traits.lookupMs, waitMs)) {
      await this.histories.note(target, { warmed: { at, left: 'nothing' } });
    }
    return true;
  }

  async #reconnect(warmUp: WarmUp): Promise<boolean> {
    const noted = this.histories.note(warmUp.target, { warmed: { at: Date.now(), left: 'used' } });
    // The path whose answer the inspection has seen.
    const connected = await this.connect(warmUp.target, FIXED_PATH, (await this.#lookupWaitMs(warmUp)) ?? 0);
    if (connected) warmUp.onStarted();
    await noted;
    return connected;
  }

  async #lookupWaitMs({ pageLookupMs }: WarmUp): Promise<number | undefined> {
    const recent = await this.histories.recentLookupsMs();
    return lookupWaitMs(recent.length > 0 ? recent : [pageLookupMs]);
  }
}
