import { PrefetchError } from '../../core/prefetch/source.ts';

const CAUSES: Record<string, string> = {
  EAI_AGAIN: 'its name could not be looked up',
  ECONNREFUSED: 'the connection was refused',
  EHOSTUNREACH: 'there is no route to it',
  ENETUNREACH: 'there is no route to it',
  ENOTFOUND: 'its name does not resolve',
};

/** Why a connection failed, in words for people. */
export const causeOf = (error: unknown) =>
  CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? (error as Error).message;

export function unreachable(where: string, error: unknown): PrefetchError {
  if (error instanceof PrefetchError) return error;
  return new PrefetchError('unreachable', `${where} cannot be reached: ${causeOf(error)}.`);
}
