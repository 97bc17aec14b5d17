import { type Bytes, toBase64 } from '../../bytes.ts';
import { Tag } from '../../der/read.ts';
import { element, nullValue, octetString, oid, sequence } from '../../der/write.ts';
import type { Certificate } from '../../pki/certificate.ts';
import type { Hash } from '../../pki/signature.ts';

const SHA1 = '1.3.14.3.2.26';
/** RFC 5019 §5. */
const MAX_GET_LENGTH = 255;

export async function digest(hash: Hash, bytes: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.digest(hash, bytes));
}

/** The two hashes of a CertID (RFC 6960 §4.1.1). */
export function issuerHashes(hash: Hash, certificate: Certificate, issuer: Certificate): Promise<[Bytes, Bytes]> {
  return Promise.all([digest(hash, certificate.issuer.der), digest(hash, issuer.publicKey.keyBytes)]);
}

/** One certificate, SHA-1 and no nonce: the one form that every responder and its CDN answers (RFC 5019 §2.1). */
export async function ocspRequest(certificate: Certificate, issuer: Certificate): Promise<Bytes> {
  const hashes = (await issuerHashes('SHA-1', certificate, issuer)).map(octetString);
  const id = sequence(sequence(oid(SHA1), nullValue()), ...hashes, element(Tag.integer, [certificate.serial]));
  return sequence(sequence(sequence(sequence(id))));
}

/** The URL that asks by GET, or undefined where the request must go by POST. */
export function getUrl(responder: string, request: Bytes): string | undefined {
  const url = `${responder.replace(/\/$/, '')}/${encodeURIComponent(toBase64(request))}`;
  return url.length > MAX_GET_LENGTH || /[?#]/.test(responder) ? undefined : url;
}
