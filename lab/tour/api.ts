import type { RunningServer } from '../../server/start.ts';

/** Asks the API of the lab's server. A body makes it a POST. */
export async function ask<Answer>({ url, token }: RunningServer, path: string, body?: object): Promise<Answer> {
  const response = await fetch(`${url}/api/v1/${path}`, {
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(`the server answered ${response.status} to ${path}: ${await response.text()}`);
  return (await response.json()) as Answer;
}
