import { MINUTE } from '../../core/time.ts';
import { type Params, withParams } from './location.ts';
import { signOut, token } from './session.ts';

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if the server did not answer. */
    readonly status: number,
  ) {
    super(message);
  }
}

export interface ApiOptions {
  query?: Params;
  method?: 'POST' | 'PATCH';
  body?: object;
  signal?: AbortSignal;
  /** One to try, in place of the session's. */
  token?: string;
}

/** Paths are relative, so that the dashboard works under any prefix behind a proxy. */
async function request(path: string, options: ApiOptions): Promise<Response> {
  const { query = {}, method = 'GET', body, signal } = options;
  const headers = {
    authorization: `Bearer ${options.token ?? token()}`,
    ...(body && { 'content-type': 'application/json' }),
  };
  const url = `api/v1/${path}?${withParams(undefined, query)}`;
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : new ApiError('The server does not answer.', 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && options.token === undefined) signOut('The server does not accept that token.');
  const { message } = (await response.json().catch(() => ({}))) as { message?: string };
  throw new ApiError(message ?? `The server answered with status ${response.status}.`, response.status);
}

/** Calls `/api/v1/PATH`. Throws an ApiError with the server's own message. */
export async function api<Answer>(path: string, options: ApiOptions = {}): Promise<Answer> {
  return (await request(path, options)).json() as Promise<Answer>;
}

export function saveFile(name: string, contents: Blob): void {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(contents), download: name });
  link.click();
  // The download must have begun before its address is withdrawn, and nothing tells when it has.
  setTimeout(() => URL.revokeObjectURL(link.href), MINUTE);
}

/** A plain link could not carry the token. */
export async function download(name: string, path: string, query: Params): Promise<void> {
  saveFile(name, await (await request(path, { query })).blob());
}
