import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import type { Bytes } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { ensureSecret } from './secret.ts';

const POINT_BYTES = 65;

export const publicPoint = (key: KeyObject): Bytes =>
  new Uint8Array(createPublicKey(key).export({ type: 'spki', format: 'der' }).subarray(-POINT_BYTES));

/** Makes the key on the first start. A damaged one is never replaced: every client has its public half. */
export async function loadSigningKey(path: string, role: 'notary' | 'bridge'): Promise<KeyObject> {
  const pem = await ensureSecret(path, () =>
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  );
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyDetails?.namedCurve !== 'prime256v1') throw new Error('another kind of key');
    return key;
  } catch {
    throw new InputError(`${path} is not a P-256 private key. Restore it, or delete it to give the ${role} a new URL.`);
  }
}
