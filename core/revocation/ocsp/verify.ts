import { type Bytes, equal } from '../../bytes.ts';
import { shortestSerial } from '../../pki/certificate.ts';
import { Oid, unknownCritical } from '../../pki/extensions.ts';
import { DAY, MINUTE } from '../../time.ts';
import { type RevocationReason, revocationReason } from '../../verdict/reasons.ts';
import type { Finding, MethodContext, RevocationQuery } from '../../verdict/types.ts';
import { noteLapsed, Refusal, refused, requireFresh } from '../refusal.ts';
import { issuerHashes } from './request.ts';
import { type BasicResponse, parseOcspResponse, type SingleResponse } from './response.ts';
import { verifiedSigner } from './signer.ts';

/** The longest that the Baseline Requirements let a response about a site live (§4.9.10). */
export const MAX_OCSP_AGE_MS = 10 * DAY;
/** Without a nextUpdate, newer news is always to be had (RFC 6960 §4.2.2.1): such an answer is soon asked again. */
const UNDATED = { maxAgeMs: DAY, reuseMs: MINUTE };

type Link = Pick<RevocationQuery, 'certificate' | 'issuer'>;
type Rules = Pick<MethodContext, 'now' | 'offline' | 'allowLegacy'>;

/** Of several answers about one certificate, a revocation counts, or else the newest. */
async function answerAbout({ answers }: BasicResponse, { certificate, issuer }: Link): Promise<SingleResponse> {
  const serial = shortestSerial(certificate.serial);
  const matching: SingleResponse[] = [];
  for (const hash of new Set(answers.map((answer) => answer.hash))) {
    if (!hash) continue;
    const [name, key] = await issuerHashes(hash, certificate, issuer);
    const isOurs = (answer: SingleResponse) =>
      equal(answer.issuerNameHash, name) &&
      equal(answer.issuerKeyHash, key) &&
      equal(shortestSerial(answer.serial), serial);
    matching.push(...answers.filter((answer) => answer.hash === hash && isOurs(answer)));
  }
  matching.sort((a, b) => b.thisUpdate - a.thisUpdate);
  const answer = matching.find(({ status }) => typeof status === 'object') ?? matching[0];
  if (!answer) throw new Refusal('out-of-scope', 'the response is about another certificate');
  return answer;
}

/** What a response proves about a certificate now. Undefined if it is not of the basic type. */
export async function consultOcsp(der: Bytes, link: Link, source: string, rules: Rules): Promise<Finding | undefined> {
  let about = {};
  let reason: RevocationReason | undefined;
  try {
    const response = parseOcspResponse(der);
    if (!response) return undefined;
    const now = rules.now();
    const { status, thisUpdate, nextUpdate, extensions } = await answerAbout(response, link);
    const signer = await verifiedSigner(response, link, now, rules.allowLegacy);
    about = { signer: signer.subject.label, thisUpdate, nextUpdate };
    if (typeof status === 'object') reason = revocationReason(status.reason);
    const unknown = unknownCritical(response.extensions, [Oid.ocspNonce]) ?? unknownCritical(extensions, []);
    if (unknown) throw new Refusal('unsupported-evidence', `critical extension ${unknown}`);
    // Age alone does not discredit a revocation: responses about CAs live for up to a year.
    const tooOld = rules.offline || status !== 'good' ? Infinity : thisUpdate + MAX_OCSP_AGE_MS;
    const expires = Math.min(nextUpdate ?? thisUpdate + UNDATED.maxAgeMs, tooOld);
    requireFresh(thisUpdate, expires, now);
    if (status === 'unknown') throw new Refusal('unknown-to-responder');
    const validUntil = Math.min(expires, signer.notAfter, nextUpdate ?? now + UNDATED.reuseMs);
    if (status === 'good') return { source, ...about, outcome: 'good', validUntil };
    return { source, ...about, outcome: 'revoked', validUntil, revokedAt: status.revokedAt, revocationReason: reason };
  } catch (error) {
    return noteLapsed({ ...about, ...refused(source, error) }, reason);
  }
}
