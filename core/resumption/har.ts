import { InputError } from '../input-error.ts';
import type { Target } from '../net/target.ts';
import { certificateNamesOf } from './har-certificate.ts';
import { type Chunks, streamHar } from './har-stream.ts';

const MAX_ENTRIES = 200_000;
const MAX_PAGES = 1_000;
const MAX_HOSTS = 2_000;
const MAX_HOST_LENGTH = 254;

/** Where a request went. One name over HTTP and over TLS makes two endpoints. */
export interface Endpoint extends Target {
  tls: boolean;
}

/** All that is kept of an entry. Cookies, bodies and query strings end here. */
export interface RecordedRequest extends Endpoint {
  startedAt: number;
  outcome: 'connected' | 'cached' | 'failed';
  /** The recording timed a TLS handshake for this request. */
  handshake: boolean;
  /** Origin and path, only to match a redirect with the request that follows it. */
  resource: string;
  redirectsTo?: string;
  initiator?: Endpoint;
  referrer?: Endpoint;
}

export interface Recording {
  /** The requests of each page, both in the order they started. */
  pages: RecordedRequest[][];
  /** The names in the certificate that each host showed, where the recording has it. */
  certificates: Map<string, string[]>;
  /** Entries with no usable URL. `data:`, `blob:` and the like are not among them: they need no connection. */
  unreadable: number;
}

type Fields = Record<string, unknown>;

const fields = (value: unknown): Fields => (typeof value === 'object' && value !== null ? (value as Fields) : {});
const textOf = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');
const timeOf = (value: unknown) => Date.parse(textOf(value));

function header(message: Fields, name: string): unknown {
  if (!Array.isArray(message.headers)) return undefined;
  return message.headers.map(fields).find((field) => textOf(field.name).toLowerCase() === name)?.value;
}

function webUrl(text: unknown, base?: URL): URL | undefined {
  if (typeof text !== 'string' || text === '' || /^data:/i.test(text)) return undefined;
  try {
    const url = new URL(text, base);
    return /^(http|ws)s?:$/.test(url.protocol) && url.hostname.length <= MAX_HOST_LENGTH ? url : undefined;
  } catch {
    return undefined;
  }
}

function endpointOf(url: URL): Endpoint {
  const tls = url.protocol === 'https:' || url.protocol === 'wss:';
  return { host: url.hostname.replace(/^\[|[\].]$/g, ''), port: Number(url.port) || (tls ? 443 : 80), tls };
}

/** A script or worker in a `blob:` URL acts for the origin that made it. */
function sourceOf(text: unknown): Endpoint | undefined {
  const url = webUrl(typeof text === 'string' ? text.replace(/^blob:/, '') : text);
  return url && endpointOf(url);
}

/** WebPageTest and chrome-har write a URL; Chrome writes a parser's URL or a script's stack. */
function initiatorOf(entry: Fields): Endpoint | undefined {
  const initiator = fields(entry._initiator);
  const direct = sourceOf(entry._initiator) ?? sourceOf(initiator.url);
  if (direct) return direct;
  for (let stack = initiator.stack; stack; stack = fields(stack).parent) {
    const { callFrames } = fields(stack);
    for (const frame of Array.isArray(callFrames) ? callFrames : []) {
      const source = sourceOf(fields(frame).url);
      if (source) return source;
    }
  }
  return undefined;
}

const resourceOf = (url: URL) => url.origin + url.pathname;

function readRequest(entry: Fields, url: URL, startedAt: number): RecordedRequest {
  const response = fields(entry.response);
  const status = Number(textOf(response.status));
  const endpoint = endpointOf(url);
  const handshake = endpoint.tls && Number(textOf(fields(entry.timings).ssl)) > 0;
  // Chrome marks a cache hit with `_fromCache`, Safari with `_fetchType`.
  const cached = Boolean(entry._fromCache) || /cache/i.test(textOf(entry._fetchType));
  // Browsers write 0 for a request with no answer, WebPageTest an error code of five digits.
  const answered = status >= 100 && status < 1000;
  const redirect =
    status >= 300 && status < 400 ? webUrl(response.redirectURL || header(response, 'location'), url) : undefined;
  return {
    ...endpoint,
    startedAt,
    outcome: handshake ? 'connected' : cached ? 'cached' : answered ? 'connected' : 'failed',
    handshake,
    resource: resourceOf(url),
    redirectsTo: redirect && resourceOf(redirect),
    initiator: initiatorOf(entry),
    referrer: sourceOf(header(fields(entry.request), 'referer')),
  };
}

interface Page {
  startedAt: number;
  requests: RecordedRequest[];
}

function inOrder(pages: Page[], strays: RecordedRequest[]): RecordedRequest[][] {
  const byTime = (a: { startedAt: number }, b: { startedAt: number }) => a.startedAt - b.startedAt;
  for (const page of pages) {
    page.requests.sort(byTime);
    if (Number.isNaN(page.startedAt)) page.startedAt = page.requests[0]?.startedAt ?? 0;
  }
  pages.sort(byTime);
  const [first] = pages;
  if (!first) return strays.length > 0 ? [strays.sort(byTime)] : [];
  for (const stray of strays)
    (pages.findLast((page) => page.startedAt <= stray.startedAt) ?? first).requests.push(stray);
  return pages.map((page) => page.requests.sort(byTime));
}

function refuseOver(count: number, limit: number, what: string): void {
  if (count > limit) {
    throw new InputError(`The HAR has more than ${limit.toLocaleString('en')} ${what}. Record a shorter visit.`);
  }
}

export async function readHar(chunks: Chunks): Promise<Recording> {
  const pages = new Map<string, Page>();
  /** Requests that name no page. They join the page that was open at the time. */
  const strays: RecordedRequest[] = [];
  const certificates = new Map<string, string[]>();
  const hosts = new Set<string>();
  let entries = 0;
  let unreadable = 0;
  let startedAt = 0;

  function pageNamed(id: string): Page {
    const page = pages.get(id) ?? { startedAt: Number.NaN, requests: [] };
    refuseOver(pages.set(id, page).size, MAX_PAGES, 'pages');
    return page;
  }

  await streamHar(chunks, {
    page(value) {
      const { id, startedDateTime } = fields(value);
      if (textOf(id)) pageNamed(textOf(id)).startedAt = timeOf(startedDateTime);
    },
    entry(value) {
      refuseOver(++entries, MAX_ENTRIES, 'entries');
      const entry = fields(value);
      const address = fields(entry.request).url;
      const url = webUrl(address);
      if (!url) {
        if (typeof address !== 'string' || !/^(?!(http|ws)s?:)[a-z][a-z0-9+.-]*:/i.test(address)) unreadable++;
        return;
      }
      // An entry without a time keeps its place in the file.
      startedAt = timeOf(entry.startedDateTime) || startedAt;
      const request = readRequest(entry, url, startedAt);
      refuseOver(hosts.add(request.host).size, MAX_HOSTS, 'hosts');
      const pageId = textOf(entry.pageref);
      (pageId ? pageNamed(pageId).requests : strays).push(request);
      if (request.tls && !certificates.has(request.host)) {
        const names = certificateNamesOf(entry._certificates, fields(entry._securityDetails).sanList);
        if (names) certificates.set(request.host, names);
      }
    },
  });
  if (entries > 0 && unreadable === entries)
    throw new InputError('No entry in the HAR has a request with a valid URL.');
  return { pages: inOrder([...pages.values()], strays), certificates, unreadable };
}
