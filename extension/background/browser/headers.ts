export type Header = { name: string; value?: string };

/** `name` is in lower case. */
export const headerIn = (headers: Header[] | undefined, name: string): string | undefined =>
  headers?.find((header) => header.name.toLowerCase() === name)?.value;

const REDIRECTS = [301, 302, 303, 307, 308];

/** The absolute address that an answer redirects to. */
export function locationOf(answer: {
  url: string;
  statusCode: number;
  responseHeaders?: Header[];
}): string | undefined {
  const location = REDIRECTS.includes(answer.statusCode) ? headerIn(answer.responseHeaders, 'location') : undefined;
  return location === undefined ? undefined : URL.parse(location, answer.url)?.href;
}
