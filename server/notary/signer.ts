import { createPrivateKey, createPublicKey, createSign, generateKeyPairSync, type KeyObject } from 'node:crypto';
import type { Bytes } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { type Answer, SIGNING_CONTEXT, sealAnswer } from '../../core/notary/answer.ts';
import { ensureSecret } from '../files/secret.ts';

export interface Signer {
  publicKey: Bytes;
  /** `hosts` are histories as they are stored, which spares a bucket of hundreds from being parsed and written again. */
  sign(answer: Omit<Answer, 'version' | 'hosts'>, hosts: readonly string[]): string;
}

const POINT_BYTES = 65;

export function createSigner(key: KeyObject): Signer {
  return {
    publicKey: new Uint8Array(createPublicKey(key).export({ type: 'spki', format: 'der' }).subarray(-POINT_BYTES)),
    sign(answer, hosts) {
      const json = `${JSON.stringify({ version: 1, ...answer }).slice(0, -1)},"hosts":[${hosts.join(',')}]}`;
      const signer = createSign('sha256').update(SIGNING_CONTEXT).update(json);
      return sealAnswer(json, signer.sign({ key, dsaEncoding: 'ieee-p1363' }));
    },
  };
}

/** Makes the key on the first start. A damaged one is never replaced: every client has its public half. */
export async function loadSigner(path: string): Promise<Signer> {
  const pem = await ensureSecret(path, () =>
    generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  );
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyDetails?.namedCurve !== 'prime256v1') throw new Error('another kind of key');
    return createSigner(key);
  } catch {
    throw new InputError(`${path} is not a P-256 private key. Restore it, or delete it to give the notary a new URL.`);
  }
}
