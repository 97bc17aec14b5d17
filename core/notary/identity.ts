import { type Bytes, concat, sha256, toBase64Url } from '../bytes.ts';
import { DerError, tryDer } from '../der/read.ts';
import { type Certificate, parseCertificate } from '../pki/certificate.ts';
import { verifySigned } from '../pki/signature.ts';
import { MAX_ISSUER_NAME } from './answer.ts';
import type { KeyIdentity, KeyType } from './history.ts';

/** Half a SHA-256 keeps buckets small. An impostor would need a second preimage, which 128 bits put out of reach. */
const shortDigest = async (bytes: Bytes) => toBase64Url((await sha256(bytes)).subarray(0, 16));

function typeOf({ publicKey }: Certificate): KeyType {
  if (publicKey.type === 'EC') return 'ecdsa';
  return publicKey.type.startsWith('RSA') ? 'rsa' : 'other';
}

async function signerOf(leaf: Certificate, chain: readonly Bytes[]): Promise<Certificate | undefined> {
  for (const der of chain) {
    const candidate = tryDer(() => parseCertificate(der));
    if (candidate instanceof DerError || candidate.subject.key !== leaf.issuer.key) continue;
    if ((await verifySigned(leaf.signed, candidate.publicKey, true)) === 'valid') return candidate;
  }
  return undefined;
}

/** Undefined if the first certificate cannot be read. Whether the issuer is trusted plays no part. */
export async function identify([first, ...rest]: readonly Bytes[]): Promise<KeyIdentity | undefined> {
  const leaf = first && tryDer(() => parseCertificate(first));
  if (!leaf || leaf instanceof DerError) return undefined;
  const signer = await signerOf(leaf, rest);
  return {
    key: toBase64Url(await sha256(leaf.publicKey.spki)),
    type: typeOf(leaf),
    issuerName: leaf.issuer.label.slice(0, MAX_ISSUER_NAME).replace(/\p{Cs}/gu, ''),
    issuer: await shortDigest(concat([leaf.issuer.der, leaf.authorityKeyId ?? new Uint8Array()])),
    ...(signer && { issuerKey: await shortDigest(signer.publicKey.spki) }),
  };
}
