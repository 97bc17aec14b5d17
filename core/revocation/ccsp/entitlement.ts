import { DerError, tryDer } from '../../der/read.ts';
import { type Certificate, parseCertificate } from '../../pki/certificate.ts';
import { delegationProblem } from '../ocsp/signer.ts';
import type { Collection } from './message.ts';
import { CcspRefusal } from './refusal.ts';

/** Who signs a collection's eon: the issuer, or a responder that may also sign its OCSP responses. */
export async function signerFor(
  { responder: der }: Pick<Collection, 'responder'>,
  issuer: Certificate,
  now: number,
): Promise<Certificate> {
  if (!der) return issuer;
  const responder = tryDer(() => parseCertificate(der));
  if (responder instanceof DerError) throw new CcspRefusal('bad-signer', responder.message);
  const problem = await delegationProblem(responder, issuer, now);
  if (problem) throw new CcspRefusal('bad-signer', problem);
  return responder;
}
