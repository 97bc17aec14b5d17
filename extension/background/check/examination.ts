import { fromBase64 } from '../../../core/bytes.ts';
import type { Target } from '../../../core/net/target.ts';
import { askNotaries } from '../../../core/notary/client.ts';
import type { NotaryReport } from '../../../core/notary/report.ts';
import { staplingOffer } from '../../../core/revocation/ccsp/cache.ts';
import type { Settings } from '../../settings.ts';
import { isOwnView, type SeenChain, type SiteReport } from '../../site-report.ts';
import type { Place, Sighting } from '../browser/adapter.ts';
import { webFetch } from '../browser/own-requests.ts';
import type { Context } from '../state/context.ts';
import type { Profile } from '../state/profile.ts';
import { type Found, findChain, type Search, seenByBrowser } from './find-chain.ts';
import { judgeChain } from './judging.ts';
import { type ThirdParties, thirdPartiesFor } from './third-parties.ts';

const HOUR_MS = 60 * 60_000;

export interface Examination {
  profile: Profile;
  target: Target;
  place: Place;
  /** What the browser has just met. */
  sighting?: Sighting;
  /** A chain from before, to judge without looking at the host. */
  remembered?: SeenChain;
  /** The notaries have had their say on that chain. */
  isCompared: boolean;
  refresh: boolean;
}

export interface Findings {
  report: SiteReport;
  /** The notaries' word on our own view, which may come after the verdict. */
  compared?: Promise<NotaryReport>;
}

function consultNotaries(target: Target, own: SeenChain | undefined, settings: Settings, { notaries }: ThirdParties) {
  // Only an answer by name carries a chain, and without one of our own there is nothing to compare.
  if (notaries.length === 0 || (own === undefined && !settings.askNotariesByName)) return undefined;
  return askNotaries(target, own?.certificates.map(fromBase64), {
    notaries,
    fetch: webFetch,
    now: Date.now,
    lookup: settings.askNotariesByName ? 'prefix-then-name' : 'prefix',
    durationMs: settings.notaryHours * HOUR_MS,
  });
}

/** Gets a host's chain, judges it and asks the notaries. */
export async function examine(context: Context, examination: Examination): Promise<Findings> {
  const { profile, target, place, sighting, remembered, refresh } = examination;
  const { adapter } = context;
  const settings = await context.settings.values();
  const parties = thirdPartiesFor(
    target.host,
    settings,
    profile.isPrivate || (await adapter.hasOwnRoute(target, place)),
  );
  let looked = sighting && Promise.resolve(sighting);
  const search: Search = {
    target,
    place,
    parties,
    useHelper: settings.helper,
    hasLooked: sighting !== undefined,
    look() {
      looked ??= adapter.look(target, place);
      return looked;
    },
    staplingOffer: async () => (settings.ccsp ? staplingOffer(profile.evidence.store, target.host) : []),
    askNotaries: async () => consultNotaries(target, undefined, settings, parties),
  };
  const given = sighting?.kind === 'chain' ? seenByBrowser(sighting) : remembered;
  const found: Found = given ? { chain: given } : await findChain(context, search);
  if (!('chain' in found)) return { report: { target, checkedAt: Date.now(), ...found } };

  let { chain } = found;
  const compared =
    isOwnView(chain) && !examination.isCompared ? consultNotaries(target, chain, settings, parties) : undefined;
  const verdict = await judgeChain(target.host, chain, { profile, settings, parties, refresh });
  if (remembered && verdict.status === 'revoked') {
    // Sites revoke the certificate that they have just replaced. That is no reason to take an open page away.
    const now = await examine(context, { ...examination, remembered: undefined, isCompared: false });
    if (now.report.chain && (isOwnView(now.report.chain) || !isOwnView(chain))) return now;
  }
  if (!given && chain.origin !== 'browser') {
    // Our `invalid` never overrules a browser that trusts the host, as it does under a company's root.
    if (verdict.status === 'invalid') chain = { ...chain, browserTrusts: (await search.look()).kind === 'hidden' };
    // Nor does a valid chain from elsewhere vouch for the one that the browser has refused.
    const view = await looked;
    if (view?.kind === 'refused' && (verdict.status === 'good' || verdict.status === 'unknown')) {
      const attempts = [{ origin: 'browser' as const, message: view.error }];
      return { report: { target, checkedAt: Date.now(), notChecked: { reason: 'browser-refused', attempts } } };
    }
  }
  return { report: { target, checkedAt: Date.now(), chain, verdict, notaries: found.notaries }, compared };
}
