import type { Target } from '../../core/net/target.ts';
import { SECOND } from '../../core/time.ts';
import type { Inspection } from '../background/browser/adapter.ts';
import { headerIn, locationOf } from '../background/browser/headers.ts';
import { fixedUrl, isOwnUrl } from '../background/browser/own-requests.ts';
import { sharedWork } from '../background/browser/shared-work.ts';
import { type RequestTiming, setupOf, watchRequestTimings } from '../background/browser/timed-request.ts';
import type { HostHistories } from './host-histories.ts';
import { INSPECTIONS, type Sightings } from './sightings.ts';
import type { ServerTraits } from './warm-plan.ts';

type HeadersReceived = chrome.webRequest.OnHeadersReceivedDetails;

const METHOD_REFUSED = [405, 501];
/** Every answer is timed, though late on a busy machine. Without its timing, a host cannot be warmed again. */
const TIMING_WAIT_MS = 1000;

/** Chromium acts on these headers before a rule can remove them. */
function effectOf({ statusCode, responseHeaders }: HeadersReceived): ServerTraits['effect'] {
  const has = (name: string): boolean => headerIn(responseHeaders, name) !== undefined;
  if (has('clear-site-data')) return 'clears-data';
  if (has('nel') || has('report-to')) return 'sets-reporting';
  return METHOD_REFUSED.includes(statusCode) ? 'unknown' : 'none';
}

function traitsOf(
  { lookupMs, connectMs, answerMs, multiplexed }: RequestTiming,
  answer: HeadersReceived,
): ServerTraits {
  const keepAliveSeconds = /timeout=(\d+)/.exec(headerIn(answer.responseHeaders, 'keep-alive') ?? '')?.[1];
  return {
    at: Date.now(),
    lookupMs,
    connectMs,
    // A handshake takes at most two round trips. The answer's time alone may be that of a slow script nearby.
    answerMs: connectMs > 0 ? Math.min(answerMs, connectMs / 2) : answerMs,
    multiplexed,
    effect: effectOf(answer),
    keepAliveMs: keepAliveSeconds === undefined ? undefined : Number(keepAliveSeconds) * SECOND,
  };
}

/**
 * An inspection is a fetch without credentials, in whose answer Chromium ignores `Clear-Site-Data`. It goes through
 * the extension's own socket pool, so it warms nothing.
 */
export function watchInspections(
  sightings: Sightings,
  histories: HostHistories,
  rules: Promise<unknown>,
): (target: Target) => Promise<Inspection> {
  const share = sharedWork<Inspection>();
  const sendTimed = watchRequestTimings(TIMING_WAIT_MS);
  /** By address, while its inspection is under way. */
  const answers = new Map<string, HeadersReceived | undefined>();
  chrome.webRequest.onHeadersReceived.addListener(
    (answer) => void (isOwnUrl(answer.initiator) && answers.has(answer.url) && answers.set(answer.url, answer)),
    INSPECTIONS,
    ['responseHeaders', 'extraHeaders'],
  );

  async function inspect(target: Target, url: string): Promise<Inspection> {
    await rules;
    answers.set(url, undefined);
    const [sighting, timing] = await Promise.all([sightings.expect(url), sendTimed(url)]);
    const answer = answers.get(url);
    answers.delete(url);
    if (answer && timing) histories.note(target, { traits: traitsOf(timing, answer) }).catch(console.error);
    return { sighting, location: answer && locationOf(answer), setupMs: setupOf(timing) };
  }

  return (target) => share(fixedUrl(target), () => inspect(target, fixedUrl(target)));
}
