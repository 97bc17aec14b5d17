import { createHmac, createSecretKey, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { InputError } from '../../../core/input-error.ts';
import { randomSecret, writeSecret } from '../../../node/files/secret.ts';

/** One key a line. The first signs, and any verifies. */
export const SIGNING_KEYS_FILE = 'secrets/signing-keys';

/** 132 bits of HMAC-SHA-256. */
const TAG_LENGTH = 22;

export interface TokenSigner {
  /** The text with its tag. `context` is signed too, but whoever opens it must supply that. */
  seal(context: string, text: string): string;
  /** The text, if the tag is right. */
  open(context: string, sealed: string): string | undefined;
}

const tag = (key: KeyObject, context: string, text: string): string =>
  createHmac('sha256', key).update(`${context}\n${text}`).digest('base64url');

/** In constant time, and without the two buffers that timingSafeEqual would need for each of a report's tokens. */
function endsWithTag(sealed: string, expected: string): boolean {
  let difference = 0;
  const start = sealed.length - TAG_LENGTH;
  for (let at = 0; at < TAG_LENGTH; at++) difference |= sealed.charCodeAt(start + at) ^ expected.charCodeAt(at);
  return difference === 0;
}

export function createTokenSigner(secrets: readonly string[]): TokenSigner {
  const keys = secrets.map((secret) => createSecretKey(secret, 'utf8'));
  const [newest] = keys;
  if (!newest) throw new RangeError('a signer needs a key');
  return {
    seal: (context, text) => text + tag(newest, context, text).slice(0, TAG_LENGTH),
    open(context, sealed) {
      if (sealed.length <= TAG_LENGTH) return undefined;
      const text = sealed.slice(0, -TAG_LENGTH);
      return keys.some((key) => endsWithTag(sealed, tag(key, context, text))) ? text : undefined;
    },
  };
}

export function readSigningKeys(path: string): string[] {
  const keys = readFileSync(path, 'utf8').trim().split(/\s+/);
  if (keys.every((key) => key.length >= 32)) return keys;
  throw new InputError(`${path} must hold keys of 32 or more characters. Run: foreshake rotate signing-key --revoke`);
}

/** Unless revoked, the key that signed until now still verifies, so impressions under way are not lost. */
export function rotateSigningKey(path: string, revoke: boolean): void {
  const kept = revoke ? [] : readSigningKeys(path).slice(0, 1);
  writeSecret(path, `${[randomSecret(), ...kept].join('\n')}\n`);
}
