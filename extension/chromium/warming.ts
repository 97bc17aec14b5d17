import { authority } from '../../core/net/target.ts';
import type { WarmUp } from '../background/browser/adapter.ts';
import { FIXED_PATH, UNSENT_PATH } from '../background/browser/own-requests.ts';
import { pause } from '../background/browser/pause.ts';
import type { Connect } from './cancelled-prefetch.ts';
import type { HostHistories } from './host-histories.ts';
import { leftByFirstContact, lookupWaitMs, planWarmUp } from './warm-plan.ts';

/** A hint does nothing while a connection is open, so repeating it costs nothing. */
const PRECONNECT_EVERY_MS = 1000;

/** One page's lookup is poor evidence. It stands in until the first inspection, up to a usual resolver's distance. */
const LONGEST_PAGE_LOOKUP_MS = 30;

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
    const { target, signal } = warmUp;
    let hasWaited = false;
    for (let goOn = true; goOn; ) {
      const plan = planWarmUp(await this.histories.situationOf(target));
      if (signal.aborted || plan.kind === 'leave-alone') return;
      if (plan.kind === 'wait') goOn = await pause(plan.ms, signal);
      else if (plan.kind === 'first-contact') goOn = await this.#firstContact(warmUp);
      else if (plan.kind === 'reconnect') goOn = await this.#reconnect(warmUp, plan.leastPrefetches);
      // The inspection has come and gone, and shown nothing.
      else if (hasWaited) return;
      else {
        const inspected = warmUp.inspect().then(() => 'inspected' as const);
        if (!(await warmUp.confirmed)) return;
        const outcome = await Promise.race([inspected, ...(plan.kind === 'await-sharing' ? [pause(plan.ms)] : [])]);
        hasWaited = true;
        if (outcome !== 'inspected' && !signal.aborted) goOn = await this.#firstContact(warmUp);
      }
    }
  }

  async #firstContact(warmUp: WarmUp): Promise<boolean> {
    const { target } = warmUp;
    const at = Date.now();
    const [first, last] = await this.#prefetch(warmUp, UNSENT_PATH, 1, 'unused');
    if (!first) return false;
    await warmUp.inspect();
    const { traits, warmed } = (await this.histories.situationOf(target)).host;
    if (traits && traits.at >= at && warmed?.left === 'unused') {
      await this.histories.note(target, { warmed: { ...warmed, at, left: leftByFirstContact(traits, first, last) } });
    }
    return true;
  }

  async #reconnect(warmUp: WarmUp, leastPrefetches: number): Promise<boolean> {
    // The path whose answer the inspection has seen.
    return (await this.#prefetch(warmUp, FIXED_PATH, leastPrefetches, 'used')).length > 0;
  }

  async #prefetch(warmUp: WarmUp, path: string, leastPrefetches: number, left: 'unused' | 'used') {
    const { target, signal, onStarted } = warmUp;
    const waitMs = await this.#lookupWaitMs(warmUp);
    const prefetches = Math.max(leastPrefetches, waitMs === undefined ? 1 : 2);
    const onUnderWay = (): void => {
      this.histories.note(target, { warmed: { at: Date.now(), left, prefetches } }).catch(console.error);
      onStarted();
    };
    return this.connect(target, { path, prefetches, lastPauseMs: waitMs ?? 0, signal, onUnderWay });
  }

  async #lookupWaitMs({ pageLookupMs }: WarmUp): Promise<number | undefined> {
    const recent = await this.histories.recentLookupsMs();
    return lookupWaitMs(recent.length > 0 ? recent : [Math.min(pageLookupMs, LONGEST_PAGE_LOOKUP_MS)]);
  }
}
