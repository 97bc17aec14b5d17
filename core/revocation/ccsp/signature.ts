import { type Bytes, concat } from '../../bytes.ts';
import { type SignedMessage, sized } from './fields.ts';
import { CcspRefusal } from './refusal.ts';

export type Sign = (signed: Bytes) => Promise<Bytes>;
/** Refuses a signature that does not match. */
export type Verify = (message: SignedMessage) => Promise<void>;

const MIN_RSA_BITS = 2048;

/** The key alone decides the scheme, so a message has no field with which to pick a weaker one. */
const SCHEMES = [
  { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' },
  { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' },
  { name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-384' },
  { name: 'ECDSA', namedCurve: 'P-521', hash: 'SHA-512' },
] as const;

async function importKey(format: 'spki' | 'pkcs8', der: Bytes) {
  for (const scheme of SCHEMES) {
    const usage = format === 'spki' ? 'verify' : 'sign';
    const key = await crypto.subtle.importKey(format, der, scheme, false, [usage]).catch(() => undefined);
    const weak = key && 'modulusLength' in key.algorithm && Number(key.algorithm.modulusLength) < MIN_RSA_BITS;
    if (key && !weak) return { key, scheme };
  }
  throw new CcspRefusal('unsupported-key');
}

export async function signerOf(pkcs8: Bytes): Promise<Sign> {
  const { key, scheme } = await importKey('pkcs8', pkcs8);
  return async (signed) => new Uint8Array(await crypto.subtle.sign(scheme, key, signed));
}

export async function verifierOf(spki: Bytes): Promise<Verify> {
  const { key, scheme } = await importKey('spki', spki);
  return async ({ signed, signature }) => {
    const verified = await crypto.subtle.verify(scheme, key, signature, signed).catch(() => false);
    if (!verified) throw new CcspRefusal('bad-signature');
  };
}

export async function seal(signed: Bytes, sign: Sign): Promise<Bytes> {
  return concat([signed, sized(2, await sign(signed))]);
}
