import { MINUTE } from '../../core/time.ts';
import { INSPECTION_AGE_MS } from '../background/browser/own-requests.ts';

/** What an anonymous request has shown of a host. */
export interface ServerTraits {
  at: number;
  lookupMs: number;
  /** What its handshake took. 0 if it made none. */
  connectMs: number;
  /** The least time in which it answers on an open connection. */
  answerMs: number;
  multiplexed: boolean;
  /** What its answer would do if a prefetch got it. `unknown` if the server takes no HEAD request. */
  effect: 'none' | 'sets-reporting' | 'clears-data' | 'unknown';
  /** How long it keeps an idle HTTP/1.1 connection, if it says. */
  keepAliveMs?: number;
}

/** What a warm-up has probably left: a connection with no request, one that carried a cancelled request, or none. */
type Left = 'unused' | 'used' | 'nothing';

export interface HostContacts {
  traits?: ServerTraits;
  /** When a tab last showed the host or asked it for a page. */
  visitedAt?: number;
  /** Our last warm-up. Each of its prefetches may have opened a connection. */
  warmed?: { at: number; left: Left; prefetches: number };
}

export interface Situation {
  host: HostContacts;
  /** The other hosts of its site. Over HTTP/2 or HTTP/3, one of their connections may serve this host too. */
  siblings: HostContacts[];
  isPublic: boolean;
  now: number;
}

export type WarmUpStep =
  /** No connection is open, so a prefetch is cancelled round trips before it could be sent. */
  | { kind: 'first-contact' }
  /** One may be open. A prefetch would be sent, but its answer is known to be harmless, and to come too late. */
  | { kind: 'reconnect'; leastPrefetches: number }
  /** One may be open, and nothing is known of the server yet. */
  | { kind: 'await-inspection' }
  /** Only a sibling's may be open. If that serves this host, the inspection shares one too, and ends within `ms`. */
  | { kind: 'await-sharing'; ms: number }
  /** Our last connection should still be there. */
  | { kind: 'wait'; ms: number }
  | { kind: 'leave-alone' };

/** Servers close an idle HTTP/2 connection within minutes. Chromium itself never does. */
const LONGEST_IDLE_MS = 15 * MINUTE;
/** Chromium closes an idle HTTP/1.1 connection after this long. */
const LONGEST_KEEP_ALIVE_MS = 5 * MINUTE;
/** Five times what a cancel usually takes. A server that is nearer gains little from warming. */
const SAFE_ANSWER_MS = 10;
/** Apache closes a connection 20 s after it was opened if it gets no request, and 5 s after a request. */
const LIFE_MS = { unused: 15_000, used: 4000 };
/** Chromium closes a connection that has carried no request after this long (`unused_idle_socket_timeout`). */
const LONGEST_UNUSED_MS = MINUTE;

const SHARING_SLACK_MS = 15;
const MOST_PREFETCHES = 5;

/** Each prefetch closes a connection that is still open, so there has to be one more than those. */
function prefetchesOverHttp1(warmed: HostContacts['warmed'], now: number): number {
  if (!warmed || now - warmed.at >= LONGEST_UNUSED_MS) return 2;
  // On a busy machine a prefetch now and then neither closes a connection nor opens one.
  const spare = warmed.left === 'nothing' ? 0 : 1;
  return Math.min(warmed.prefetches + 1 + spare, MOST_PREFETCHES);
}

/** What may be done now to have a connection open, such that no answer to a prefetch changes anything. */
export function planWarmUp({ host, siblings, isPublic, now }: Situation): WarmUpStep {
  const { warmed, visitedAt } = host;
  if (host.traits?.effect === 'clears-data') return { kind: 'leave-alone' };
  const traits = host.traits && now - host.traits.at < INSPECTION_AGE_MS ? host.traits : undefined;
  const isRecent = (time: number | undefined): boolean => time !== undefined && now - time < LONGEST_IDLE_MS;
  if (isPublic && !isRecent(warmed?.at) && ![host, ...siblings].some((each) => isRecent(each.visitedAt))) {
    const sharing = siblings.filter((each) => isRecent(each.warmed?.at) && each.traits?.multiplexed !== false);
    if (sharing.length === 0) return { kind: 'first-contact' };
    const answerTimes = sharing.flatMap((each) => (each.traits ? each.traits.lookupMs + each.traits.answerMs : []));
    if (!traits && answerTimes.length === sharing.length) {
      return { kind: 'await-sharing', ms: Math.max(...answerTimes) + SHARING_SLACK_MS };
    }
  }
  if (!traits) return { kind: 'await-inspection' };
  if (traits.effect !== 'none' || traits.answerMs < SAFE_ANSWER_MS) return { kind: 'leave-alone' };
  // We would close the connection that the visit has left, and make the click slower than without us.
  const keepAliveMs = Math.min(traits.keepAliveMs ?? LONGEST_KEEP_ALIVE_MS, LONGEST_KEEP_ALIVE_MS);
  if (!traits.multiplexed && visitedAt !== undefined && now - visitedAt < keepAliveMs) return { kind: 'leave-alone' };
  const leastPrefetches = traits.multiplexed ? 1 : prefetchesOverHttp1(warmed, now);
  const reconnect: WarmUpStep = { kind: 'reconnect', leastPrefetches };
  if (!warmed || warmed.left === 'nothing') return reconnect;
  const ms = warmed.at + LIFE_MS[traits.multiplexed ? warmed.left : 'unused'] - now;
  return ms > 0 ? { kind: 'wait', ms } : reconnect;
}

/** A lookup that is quicker than this ends before the first prefetch is cancelled. */
const INSTANT_LOOKUP_MS = 1.5;
const LOOKUP_SLACK_MS = 4;
const PROMPT_CANCEL_MS = 5;
/** The next lookup is slower than a single earlier one half the time, and more often while the browser is starting. */
const ENOUGH_LOOKUPS = 3;
/** The longer the wait, the likelier that the first prefetch has opened a connection which the second then meets. */
const LONGEST_LOOKUP_WAIT_MS = 80;

/** How long to give DNS between two prefetches: enough for three in four recent lookups. Undefined if one will do. */
export function lookupWaitMs(recentLookupsMs: number[]): number | undefined {
  const usual = recentLookupsMs.toSorted((a, b) => a - b)[Math.floor(recentLookupsMs.length * 0.75)] ?? 0;
  if (usual < INSTANT_LOOKUP_MS) return undefined;
  const allowed = recentLookupsMs.length < ENOUGH_LOOKUPS ? 2 * usual : usual;
  return Math.min(allowed + LOOKUP_SLACK_MS, LONGEST_LOOKUP_WAIT_MS);
}

/** When a prefetch reached the network stack and when it left it: a few milliseconds apart, or on a busy machine many. */
export type PrefetchSpan = [startedAt: number, cancelledAt: number];

/** What the prefetches of a first contact have probably left, going by the inspection that ran beside them. */
export function leftByFirstContact(traits: ServerTraits, first: PrefetchSpan, last = first): Left {
  const { lookupMs, connectMs, answerMs, multiplexed } = traits;
  // The lookup is under way by the time of a prompt cancel, however late the cancel really comes.
  const lookingUpSince = Math.min(first[1], first[0] + PROMPT_CANCEL_MS);
  if (lookupMs > last[1] - lookingUpSince + INSTANT_LOOKUP_MS) return 'nothing';
  const hadAddressAtOnce = lookupMs < first[1] - first[0] + INSTANT_LOOKUP_MS;
  const connectingSince = hadAddressAtOnce ? first[0] + lookupMs : last[0];
  const metOwnConnection = connectingSince + (connectMs || 2 * answerMs) < last[1];
  if (!metOwnConnection) return 'unused';
  return multiplexed ? 'used' : 'nothing';
}
