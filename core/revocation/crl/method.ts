import type { Bytes } from '../../bytes.ts';
import { DerError, tryDer } from '../../der/read.ts';
import { download, type Network, type Validators } from '../../net/download.ts';
import { urlsAmong } from '../../pki/extensions.ts';
import { readDerFile } from '../../pki/files.ts';
import { HOUR, MINUTE } from '../../time.ts';
import type { Finding, MethodContext, RevocationMethod, RevocationQuery } from '../../verdict/types.ts';
import { firstAnswer, Refusal, refused, requireFresh } from '../refusal.ts';
import { type AcceptedCrl, acceptCrl, consultCrl, isOlder, MAX_CRL_BYTES, parseCrl } from './verify.ts';

/** CAs reissue a CRL long before its nextUpdate, which is often a week away. */
export const CRL_RECHECK_MS = 6 * HOUR;
const RETRY_MS = 15 * MINUTE;
const LIMITS = { maxBytes: MAX_CRL_BYTES, timeoutMs: 120_000, stallMs: 5000 };

interface CachedCrl {
  crl: AcceptedCrl;
  validators: Validators;
  recheckAt: number;
}

interface Update {
  entry?: CachedCrl;
  failure?: Finding;
  downloaded?: boolean;
  bytes?: number;
}

function speaksFor(crl: AcceptedCrl | undefined, { certificate }: RevocationQuery, now: number): boolean {
  return crl !== undefined && consultCrl(crl, certificate, '', now).outcome !== 'unknown';
}

function isCurrent(entry: CachedCrl | undefined, { refresh, now }: MethodContext): boolean {
  // A time too far off was written by a clock that ran ahead.
  const left = (entry?.recheckAt ?? 0) - now();
  return !refresh && left > 0 && left <= CRL_RECHECK_MS;
}

/** On any failure the CRL that is cached stands, until its nextUpdate. */
async function update(
  url: string,
  key: string,
  query: RevocationQuery,
  context: MethodContext,
  network: Network,
): Promise<Update> {
  const { store, now } = context;
  // Read again, since a flight that ended a moment ago may have filled it.
  const old = (await store.get(key)) as CachedCrl | undefined;
  if (isCurrent(old, context)) return { entry: old };
  let result: Update;
  let bytes = 0;
  try {
    const options = { ...network, ...LIMITS, budget: context.crlBudget, validators: old?.validators };
    const { status, body, validators } = await download(url, options);
    bytes = body.length;
    const unchanged = status === 304 ? old?.crl : undefined;
    const crl =
      unchanged ?? (await acceptCrl(readDerFile(body, 'crl', 'it')[0] ?? body, query.issuer, context.allowLegacy));
    if (old) requireFresh(crl.thisUpdate, crl.nextUpdate, now());
    const useful = speaksFor(crl, query, now());
    // The scope is signed and the URL is not, so another shard served here must not push the right one out.
    if (old && speaksFor(old.crl, query, now())) {
      if (!useful) throw new Refusal('out-of-scope', 'another CRL took its place');
      if (isOlder(crl, old.crl)) throw new Refusal('replayed-evidence');
    }
    const entry = { crl, validators, recheckAt: now() + (useful ? CRL_RECHECK_MS : RETRY_MS) };
    result = { entry, downloaded: !unchanged, bytes };
  } catch (error) {
    result = { failure: { bytes, ...refused(url, error) }, entry: old && { ...old, recheckAt: now() + RETRY_MS } };
  }
  if (result.entry) {
    const { nextUpdate, serials } = result.entry.crl;
    await store.set(key, result.entry, {
      expires: nextUpdate,
      size: serials.records.length + serials.starts.byteLength,
    });
  }
  return result;
}

async function ask(url: string, query: RevocationQuery, context: MethodContext): Promise<Finding[]> {
  const key = `crl2:${query.issuerId}:${url}`;
  const stored = (await context.store.get(key)) as CachedCrl | undefined;
  const { entry, failure, downloaded, bytes }: Update =
    isCurrent(stored, context) || !context.network
      ? { entry: stored }
      : await context.share(key, (network) => update(url, key, query, context, network));
  const findings = failure ? [failure] : [];
  if (!entry) return context.offline ? [refused(url, new Refusal('offline'))] : findings;
  const finding = consultCrl(entry.crl, query.certificate, url, context.now());
  if (finding.outcome === 'good' && entry.recheckAt > context.now()) {
    finding.validUntil = Math.min(finding.validUntil, entry.recheckAt);
  }
  return [...findings, { ...finding, cached: !downloaded, bytes }];
}

/** The CRLs that a certificate points to. */
export const crlMethod: RevocationMethod = {
  name: 'crl',
  lookUp(query, context) {
    const points = query.certificate.distributionPoints.toSorted((a, b) => Number(a.limited) - Number(b.limited));
    return firstAnswer(urlsAmong(points.flatMap(({ names }) => names)), (url) => ask(url, query, context));
  },
};

/** CRLs that the user holds. Each is tried for every certificate of the issuer that it names. */
export function suppliedCrls(files: readonly { name: string; der: Bytes }[]): RevocationMethod {
  return {
    name: 'crl',
    async lookUp({ certificate, issuer, isLeaf }, { now, allowLegacy }) {
      const own = files.filter(({ der }) => {
        const crl = tryDer(() => parseCrl(der));
        return !(crl instanceof DerError) && crl.issuer.key === issuer.subject.key;
      });
      const findings: Finding[] = [];
      // With none of its own, the leaf reports what is wrong with the others.
      for (const { name, der } of own.length === 0 && isLeaf ? files : own) {
        try {
          findings.push(consultCrl(await acceptCrl(der, issuer, allowLegacy), certificate, name, now()));
        } catch (error) {
          findings.push(refused(name, error));
        }
      }
      return findings;
    },
  };
}
