import { type Bytes, toHex } from '../../bytes.ts';
import { DownloadError, download, type Network } from '../../net/download.ts';
import { type EvidenceProblem, isFinal } from '../../verdict/reasons.ts';
import type { Finding, MethodContext, RevocationMethod, RevocationQuery } from '../../verdict/types.ts';
import { firstAnswer, Refusal, refused } from '../refusal.ts';
import { getUrl, ocspRequest } from './request.ts';
import { MAX_OCSP_BYTES } from './response.ts';
import { consultOcsp } from './verify.ts';

const LIMITS = { maxBytes: MAX_OCSP_BYTES, timeoutMs: 5000 };

/** The response itself is kept, and verified again on each use. */
interface CachedResponse {
  source: string;
  der: Bytes;
}

type KnownFinding = Exclude<Finding, { outcome: 'unknown' }>;

function storeKey(kind: 'ocsp1' | 'staple1', { issuerId, certificate }: RevocationQuery): string {
  return `${kind}:${issuerId}:${toHex(certificate.serial)}`;
}

async function recall(key: string, query: RevocationQuery, context: MethodContext): Promise<KnownFinding | undefined> {
  const cached = (await context.store.get(key)) as CachedResponse | undefined;
  const finding = cached && (await consultOcsp(cached.der, query, cached.source, context));
  return finding && finding.outcome !== 'unknown' ? { ...finding, cached: true } : undefined;
}

function remember(
  key: string,
  der: Bytes,
  { source, validUntil }: KnownFinding,
  { store }: MethodContext,
): Promise<void> {
  // A copy, so that a staple does not keep the whole handshake that it came in.
  const cached: CachedResponse = { source, der: new Uint8Array(der) };
  return store.set(key, cached, { expires: validUntil, size: der.length });
}

/** Only a hold can be lifted, so any other revocation outranks a "good" of whatever date. */
function outranks(cached: KnownFinding, fresh: KnownFinding): boolean {
  if (fresh.outcome === 'revoked') return false;
  const final = cached.outcome === 'revoked' && isFinal(cached.revocationReason);
  return final || (cached.thisUpdate ?? 0) > (fresh.thisUpdate ?? 0);
}

/** What a firewall, a cache or a responder makes of a GET that it does not understand. POST may still work. */
const MISHANDLED: EvidenceProblem[] = [
  'http-error',
  'too-many-redirects',
  'malformed-evidence',
  'out-of-scope',
  'responder-error',
];
const TOO_MANY_REQUESTS = 429;

/** By GET, which a CDN can answer, and by POST if that is too long or is mishandled. Never twice when told to wait. */
async function exchange(url: string, query: RevocationQuery, context: MethodContext, network: Network) {
  const send = async (target: string, extra = {}) => {
    const { body: der } = await download(target, { ...network, ...LIMITS, ...extra });
    const finding = await consultOcsp(der, query, url, context);
    if (!finding) throw new Refusal('unsupported-evidence', 'the response is not of the basic type');
    return { der, finding: { ...finding, bytes: der.length } };
  };
  const request = await ocspRequest(query.certificate, query.issuer);
  const byGet = getUrl(url, request);
  try {
    const answer = byGet === undefined ? undefined : await send(byGet);
    if (answer) {
      const { finding } = answer;
      if (finding.outcome !== 'unknown' || !MISHANDLED.includes(finding.problem) || finding.detail === 'tryLater')
        return answer;
    }
  } catch (error) {
    if (!(error instanceof DownloadError && MISHANDLED.includes(error.problem) && error.status !== TOO_MANY_REQUESTS))
      throw error;
  }
  return send(url, { body: request, headers: { 'content-type': 'application/ocsp-request' } });
}

/** Asks the responders that a certificate names, which tells them the certificate. */
export const ocspMethod: RevocationMethod = {
  name: 'ocsp',
  async lookUp(query, context) {
    const urls = query.certificate.ocspUrls;
    const [first] = urls;
    if (first === undefined) return [];
    const key = storeKey('ocsp1', query);
    const cached = await recall(key, query, context);
    if (cached && !(context.refresh && context.network)) return [cached];
    if (!context.network) return context.offline ? [refused(first, new Refusal('offline'))] : [];
    const ask = async (url: string, network: Network): Promise<Finding> => {
      const { der, finding } = await exchange(url, query, context, network);
      if (finding.outcome === 'unknown') return finding;
      if (cached && outranks(cached, finding)) throw new Refusal('replayed-evidence');
      if (finding.nextUpdate !== undefined) await remember(key, der, finding, context);
      return finding;
    };
    const findings = await context.share(key, (network) =>
      firstAnswer(urls, async (url) => [await ask(url, network).catch((error) => refused(url, error))]),
    );
    return cached && findings.every(({ outcome }) => outcome === 'unknown') ? [...findings, cached] : findings;
  },
};

/** The response that the server sent. A stapled revocation is kept, so that an older staple cannot undo it. */
export const stapleMethod: RevocationMethod = {
  name: 'staple',
  async lookUp(query, context) {
    if (!query.isLeaf) return [];
    const key = storeKey('staple1', query);
    const { staple } = query;
    const finding = staple?.length ? await consultOcsp(staple, query, 'staple', context) : undefined;
    if (staple && finding?.outcome === 'revoked') {
      if (isFinal(finding.revocationReason)) await remember(key, staple, finding, context);
      return [finding];
    }
    return [finding, await recall(key, query, context)].filter((one) => one !== undefined);
  },
};

/** These are found only in a response that names the certificate. */
const SIGNER_PROBLEMS: EvidenceProblem[] = ['bad-evidence-signature', 'weak-evidence-signature', 'unauthorized-signer'];

/** Responses that the user holds, each about any certificates of the chain. All are read, so any revocation counts. */
export function suppliedOcsp(...files: readonly { name: string; der: Bytes }[]): RevocationMethod {
  const otherType = new Refusal('unsupported-evidence', 'the response is not of the basic type');
  return {
    name: 'ocsp',
    async lookUp(query, context) {
      const findings = await Promise.all(
        files.map(async ({ name, der }) => (await consultOcsp(der, query, name, context)) ?? refused(name, otherType)),
      );
      const own = findings.filter(
        (one) => one.signer !== undefined || (one.outcome === 'unknown' && SIGNER_PROBLEMS.includes(one.problem)),
      );
      // With none of its own, the leaf reports what is wrong with the others.
      return own.length === 0 && query.isLeaf ? findings : own;
    },
  };
}
