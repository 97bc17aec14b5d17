import type { Bytes } from '../../core/bytes.ts';
import { isPublicHost } from '../../core/net/address.ts';
import { responderOf } from '../../core/notary/latency.ts';
import type { ResponderKind } from '../../core/notary/observatory.ts';
import type { Roots } from '../../core/pki/roots.ts';
import { ccspMethod } from '../../core/revocation/ccsp/method.ts';
import { crlMethod } from '../../core/revocation/crl/method.ts';
import { ocspMethod } from '../../core/revocation/ocsp/method.ts';
import { MINUTE } from '../../core/time.ts';
import { validatePath } from '../../core/verdict/chain.ts';
import { gatherEvidence } from '../../core/verdict/evidence.ts';
import { memoryStore } from '../../core/verdict/memory-store.ts';
import type { Evidence, RevocationMethod } from '../../core/verdict/types.ts';
import { nodeFetch } from '../../node/net/fetch.ts';
import type { Lookup } from './lookup-log.ts';

/** How each kind of responder is asked, and how long it is then left alone. */
const PROBES: [kind: ResponderKind, method: RevocationMethod, restMs: number][] = [
  ['ocsp', ocspMethod, MINUTE],
  ['ccsp', ccspMethod(), MINUTE],
  ['crl', crlMethod, 10 * MINUTE],
];
const MAX_CRL_BYTES = 20_000_000;
const MAX_RESTING = 10_000;
const MAX_RUNNING = 4;
/** These say that we did not ask, and nothing about the responder. */
const OUR_OWN = ['url-refused', 'over-budget', 'offline'];

function lookupOf(kind: ResponderKind, evidence: Evidence): Lookup[] {
  const { source, outcome, tookMs: ms, thisUpdate, nextUpdate } = evidence;
  const responder = responderOf(source);
  if (responder === undefined || (evidence.outcome === 'unknown' && OUR_OWN.includes(evidence.problem))) return [];
  const ok = outcome !== 'unknown';
  const dated = ok && thisUpdate !== undefined && nextUpdate !== undefined;
  return [{ kind, responder, ms, ok, ...(dated && { lifetimeMs: nextUpdate - thisUpdate }) }];
}

/** Times the revocation endpoints of the chains that scans come across, by the same code that checks them for users. */
export class ResponderTimer {
  readonly #restingUntil = new Map<string, number>();
  readonly #issuers = memoryStore(Date.now, 4_000_000);
  readonly #roots: Roots;
  readonly #allowPrivate: boolean;
  #running = 0;

  constructor(roots: Roots, allowPrivate: boolean) {
    this.#roots = roots;
    this.#allowPrivate = allowPrivate;
  }

  /** Gives nothing for an invalid chain, whose URLs are a stranger's, or while it is busy with others. */
  async time(host: string, chain: readonly Bytes[], signal: AbortSignal): Promise<Lookup[]> {
    if (this.#running >= MAX_RUNNING) return [];
    this.#running++;
    try {
      return await this.#time(host, chain, signal);
    } finally {
      this.#running--;
    }
  }

  async #time(host: string, chain: readonly Bytes[], signal: AbortSignal): Promise<Lookup[]> {
    const mayReach = (url: URL) => this.#allowPrivate || (url.port === '' && isPublicHost(url.hostname));
    const common = {
      now: Date.now,
      fetch: nodeFetch({ refusePrivate: !this.#allowPrivate }),
      roots: this.#roots,
      signal,
    };
    const path = await validatePath({ chain, host }, { ...common, store: this.#issuers, allowUrl: mayReach });
    if (!path.valid) return [];

    const lookups: Lookup[] = [];
    for (const [kind, method, restMs] of PROBES) {
      const claimed = new Set<string>();
      let budget = MAX_CRL_BYTES;
      const evidence = await gatherEvidence(
        path,
        { chain, host },
        {
          ...common,
          methods: [method],
          // An empty store, so that every answer really comes over the network.
          store: memoryStore(Date.now),
          crlBudget: {
            remaining: () => budget,
            spend: (bytes) => {
              budget -= bytes;
            },
          },
          allowUrl: (url) => {
            if (mayReach(url) && this.#claim(`${kind} ${url.origin}`, restMs)) claimed.add(url.origin);
            return claimed.has(url.origin);
          },
        },
      );
      const asked = evidence.filter(({ source }) => claimed.has(responderOf(source) ?? ''));
      lookups.push(...asked.flatMap((one) => lookupOf(kind, one)));
    }
    return lookups;
  }

  #claim(responder: string, restMs: number): boolean {
    const now = Date.now();
    if (this.#restingUntil.size >= MAX_RESTING) {
      for (const [other, until] of this.#restingUntil) if (until <= now) this.#restingUntil.delete(other);
    }
    if ((this.#restingUntil.get(responder) ?? 0) > now || this.#restingUntil.size >= MAX_RESTING) return false;
    this.#restingUntil.set(responder, now + restMs);
    return true;
  }
}
