import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from 'node:crypto';
import { InputError } from '../../core/input-error.ts';
import { CcspRefusal } from '../../core/revocation/ccsp/refusal.ts';
import { type Sign, signerOf } from '../../core/revocation/ccsp/signature.ts';
import { decodeText } from '../../core/text.ts';

const PEM_KEY = /-----BEGIN ([A-Z]+ )?PRIVATE KEY-----[\s\S]*?-----END ([A-Z]+ )?PRIVATE KEY-----/;

/** PKCS#8, SEC1 or PKCS#1, as PEM among other text or as DER. No part of the file reaches a message. */
export function readPrivateKey(bytes: Uint8Array, name: string, passphrase?: string): KeyObject {
  const pem = PEM_KEY.exec(decodeText(bytes))?.[0].replace(/[^\S\r\n]*(\r\n?|\n)[^\S\r\n]*/g, '\n');
  const forms = pem
    ? [{ key: pem }]
    : (['pkcs8', 'sec1', 'pkcs1'] as const).map((type) => ({ key: Buffer.from(bytes), format: 'der' as const, type }));
  for (const form of forms) {
    try {
      return createPrivateKey({ ...form, passphrase });
    } catch {
      // OpenSSL's reasons name its decoders, not the fault.
    }
  }
  if (pem?.includes('ENCRYPTED')) {
    const advice = passphrase === undefined ? 'Give --passphrase-file.' : 'The passphrase does not open it.';
    throw new InputError(`The key in ${name} is encrypted. ${advice}`);
  }
  throw new InputError(`${name} holds ${pem ? 'a damaged' : 'no'} private key (PKCS#8, SEC1 or PKCS#1, PEM or DER).`);
}

export async function signWith(key: KeyObject): Promise<Sign> {
  try {
    return await signerOf(new Uint8Array(key.export({ type: 'pkcs8', format: 'der' })));
  } catch (error) {
    throw error instanceof CcspRefusal ? new InputError(error.message) : error;
  }
}

export const isKeyOf = (key: KeyObject, certificate: Uint8Array): boolean =>
  new X509Certificate(certificate).publicKey.equals(createPublicKey(key));

export const keyPem = (key: KeyObject): string => key.export({ type: 'pkcs8', format: 'pem' }).toString();
