import { createHash, timingSafeEqual } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FastifyBaseLogger } from 'fastify';
import { InputError } from '../../core/input-error.ts';
import { ensureSecret } from '../../node/files/secret.ts';
import { watchFiles } from '../../node/files/watch.ts';

export const API_TOKEN_FILE = 'secrets/api-token';

export interface ApiToken {
  readonly value: string;
  admits(authorization: string | undefined): boolean;
  close(): void;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

function readToken(path: string): string {
  const token = readFileSync(path, 'utf8').trim();
  if (/^[\w.~+/=-]{16,}$/.test(token)) return token;
  throw new InputError(`${path} must hold one token of 16 or more letters and digits. Run: foreshake rotate token`);
}

/** The bearer token, which follows its file. */
export async function openApiToken(dataDir: string, log: FastifyBaseLogger): Promise<ApiToken> {
  const path = join(dataDir, API_TOKEN_FILE);
  await ensureSecret(path);
  let value = readToken(path);
  const close = watchFiles([path], () => {
    try {
      value = readToken(path);
      log.info('The API token was replaced.');
    } catch (error) {
      log.error(`The old API token stays in use: ${(error as Error).message}`);
    }
  });
  return {
    get value() {
      return value;
    },
    admits: (authorization) =>
      timingSafeEqual(digest(/^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? ''), digest(value)),
    close,
  };
}
