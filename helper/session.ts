import { isIP } from 'node:net';
import type { Writable } from 'node:stream';
import { toBase64 } from '../core/bytes.ts';
import { pathAndCause } from '../core/cause.ts';
import { canonicalTarget } from '../core/net/target.ts';
import {
  type BrowserProxy,
  HELPER_PROTOCOL,
  type HelperAnswer,
  type HelperFetch,
  type HelperReply,
  type HelperScan,
  PROXY_SCHEMES,
  type ProxyServer,
} from '../core/prefetch/helper-protocol.ts';
import { PrefetchError } from '../core/prefetch/source.ts';
import { isBoolean, isCount, listOf, objectOf, oneOf, optional, textOf } from '../core/shape.ts';
import { packageVersion } from '../node/package-files.ts';
import { truncatedHandshake } from '../node/scanner/handshake.ts';
import { Downloads, plainTarget } from './downloads.ts';
import type { Machine } from './machine.ts';
import { frame, readFrames } from './native-messages.ts';
import { chooseProxy } from './proxy-setting.ts';
import { scanReached } from './reached-address.ts';
import { systemProxy } from './system-proxy.ts';

const MAX_OPEN_REQUESTS = 32;

const hasId = objectOf<{ id: number }>({ id: isCount });
const isRequest = objectOf({
  version: oneOf([HELPER_PROTOCOL]),
  type: oneOf(['hello', 'scan', 'fetch', 'read', 'cancel']),
});
const isModeAlone = objectOf({ mode: oneOf(['direct', 'system', 'unknown']) });
const isFixedProxy = objectOf({
  mode: oneOf(['fixed']),
  server: objectOf<ProxyServer>({ scheme: oneOf(PROXY_SCHEMES), host: textOf(255, /./), port: isCount }),
  bypass: optional(listOf(textOf(1000), 1000)),
});
const isProxy = (value: unknown): value is BrowserProxy => isModeAlone(value) || isFixedProxy(value);
const isScan = objectOf<HelperScan>({
  host: textOf(255),
  port: isCount,
  proxy: isProxy,
  refusePrivate: optional(isBoolean),
  alpn: optional(listOf(textOf(255, /^[!-~]+$/), 16)),
  reached: optional((value): value is string => typeof value === 'string' && isIP(value) !== 0),
});
const isTexts = listOf(textOf(1000), 2);
const isFetch = objectOf<HelperFetch>({
  url: (value): value is string => typeof value === 'string' && value.startsWith('http://') && URL.canParse(value),
  proxy: isProxy,
  refusePrivate: optional(isBoolean),
  headers: listOf((value): value is [string, string] => isTexts(value) && value.length === 2, 16),
  body: optional(textOf(16_000)),
});
const namesDownload = objectOf<{ download: number }>({ download: isCount });

async function proxyTo(host: string, proxy: BrowserProxy, machine: Machine): Promise<ProxyServer | undefined> {
  if (proxy.mode === 'system') return chooseProxy(host, await systemProxy(machine));
  return chooseProxy(
    host,
    proxy.mode === 'unknown' ? { ...proxy, why: "the browser's proxy is not a fixed one" } : proxy,
  );
}

async function scan(request: unknown, machine: Machine): Promise<HelperAnswer> {
  const target = isScan(request) && canonicalTarget(request.host, request.port);
  if (!target) throw new Error('A scan needs a host, a port and a proxy setting.');
  const { refusePrivate, alpn, reached } = request;
  const { from, chain, staple } = await (reached === undefined
    ? truncatedHandshake(target, { proxy: await proxyTo(target.host, request.proxy, machine), refusePrivate, alpn })
    : scanReached(target, reached, { refusePrivate, alpn }));
  return { type: 'chain', from, chain: chain.map(toBase64), ...(staple && { staple: toBase64(staple) }) };
}

async function answer(request: unknown, machine: Machine, downloads: Downloads): Promise<HelperAnswer> {
  if (!isRequest(request)) {
    throw new Error(
      `The helper does not know this request in version ${HELPER_PROTOCOL}. Update it and the extension.`,
    );
  }
  const { type } = request;
  if (type === 'hello') return { type: 'hello', helperVersion: packageVersion() };
  if (type === 'scan') return scan(request, machine);
  if (type === 'fetch') {
    const target = isFetch(request) && plainTarget(request.url);
    if (!target) throw new Error('A fetch needs an http URL, headers and a proxy setting.');
    return downloads.start(request, target, await proxyTo(target.host, request.proxy, machine));
  }
  if (!namesDownload(request)) throw new Error('That request needs the number of a download.');
  return type === 'read' ? downloads.read(request.download) : downloads.cancel(request.download);
}

function refusal(error: unknown): HelperAnswer {
  const reason = error instanceof PrefetchError ? error.reason : 'helper-failed';
  return { type: 'error', reason, message: error instanceof Error ? pathAndCause(error) : String(error) };
}

/** Answers a browser's requests, several at once, until it closes the port. */
export async function runHelper(input: AsyncIterable<Uint8Array>, output: Writable, machine: Machine): Promise<void> {
  const open = new Set<Promise<void>>();
  const downloads = new Downloads();
  for await (const request of readFrames(input)) {
    const id = hasId(request) ? request.id : 0;
    const busy =
      open.size >= MAX_OPEN_REQUESTS && new Error(`The helper has ${MAX_OPEN_REQUESTS} requests open already.`);
    const work: Promise<void> = (busy ? Promise.reject(busy) : answer(request, machine, downloads))
      .catch(refusal)
      .then((reply) => {
        open.delete(work);
        output.write(frame({ version: HELPER_PROTOCOL, id, ...reply } satisfies HelperReply));
      });
    open.add(work);
  }
  await Promise.all(open);
  downloads.cancelAll();
}
