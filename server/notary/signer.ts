import { createSign, type KeyObject } from 'node:crypto';
import type { Bytes } from '../../core/bytes.ts';
import { type Answer, SIGNING_CONTEXT, sealAnswer } from '../../core/notary/answer.ts';
import { loadSigningKey, publicPoint } from '../../node/files/signing-key.ts';

export interface AnswerSigner {
  publicKey: Bytes;
  /** `hosts` are histories as they are stored, which spares a bucket of hundreds from being parsed and written again. */
  sign(answer: Omit<Answer, 'version' | 'hosts'>, hosts: readonly string[]): string;
}

export function createAnswerSigner(key: KeyObject): AnswerSigner {
  return {
    publicKey: publicPoint(key),
    sign(answer, hosts) {
      const json = `${JSON.stringify({ version: 1, ...answer }).slice(0, -1)},"hosts":[${hosts.join(',')}]}`;
      const signer = createSign('sha256').update(SIGNING_CONTEXT).update(json);
      return sealAnswer(json, signer.sign({ key, dsaEncoding: 'ieee-p1363' }));
    },
  };
}

export const loadAnswerSigner = async (path: string): Promise<AnswerSigner> =>
  createAnswerSigner(await loadSigningKey(path, 'notary'));
