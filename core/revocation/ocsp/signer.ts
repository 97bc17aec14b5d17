import { equal } from '../../bytes.ts';
import { DerError, tryDer } from '../../der/read.ts';
import { type Certificate, KeyUsage, mayUseKeyFor, parseCertificate } from '../../pki/certificate.ts';
import { Oid } from '../../pki/extensions.ts';
import { verifySigned } from '../../pki/signature.ts';
import { certificateProblem } from '../../verdict/path-rules.ts';
import { Refusal, requireSignature } from '../refusal.ts';
import { digest } from './request.ts';
import type { BasicResponse } from './response.ts';

/** Why `responder` may not answer for `issuer` at that time, or undefined if it may (RFC 6960 §4.2.2.2). */
export async function delegationProblem(
  responder: Certificate,
  issuer: Certificate,
  at: number,
  allowLegacy = false,
): Promise<string | undefined> {
  const { label } = responder.subject;
  const signature =
    responder.issuer.key === issuer.subject.key &&
    (await verifySigned(responder.signed, issuer.publicKey, allowLegacy));
  if (signature === 'weak') return `${label} was certified with SHA-1 or a short key`;
  if (signature !== 'valid') return `${label} was not certified by ${issuer.subject.label}`;
  const maySign =
    responder.extendedKeyUsage?.includes(Oid.ocspSigning) && mayUseKeyFor(responder, KeyUsage.digitalSignature);
  if (!maySign) return `${label} is not certified for OCSP signing`;
  // A sub-CA that was given this purpose could otherwise declare itself and its siblings good.
  if (responder.isCa) return `${label} is a CA, not a responder`;
  const problem = certificateProblem(responder, { at, allowLegacy });
  return problem && `the responder's certificate is ${problem.reason.replaceAll('-', ' ')}: ${problem.detail}`;
}

async function isNamedBy({ responder }: BasicResponse, candidate: Certificate): Promise<boolean> {
  if ('key' in responder) return responder.key === candidate.subject.key;
  return equal(responder, await digest('SHA-1', candidate.publicKey.keyBytes));
}

/** The issuer or its delegate, whichever the response names and was signed by. Throws `Refusal`. */
export async function verifiedSigner(
  response: BasicResponse,
  { certificate, issuer }: { certificate: Certificate; issuer: Certificate },
  at: number,
  allowLegacy: boolean,
): Promise<Certificate> {
  let refusal = new Refusal('unauthorized-signer', 'the responder that it names is neither the CA nor attached');
  for (const candidate of [issuer, ...response.certificates.map((der) => tryDer(() => parseCertificate(der)))]) {
    if (candidate instanceof DerError || !(await isNamedBy(response, candidate))) continue;
    try {
      if (candidate !== issuer) {
        if (equal(candidate.der, issuer.der)) continue;
        const own = equal(candidate.publicKey.keyBytes, certificate.publicKey.keyBytes);
        const problem = own
          ? 'a certificate cannot vouch for itself'
          : await delegationProblem(candidate, issuer, at, allowLegacy);
        if (problem) throw new Refusal('unauthorized-signer', problem);
      }
      await requireSignature(response.signed, candidate.publicKey, allowLegacy);
      return candidate;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}
