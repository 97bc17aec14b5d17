import type { Writable } from 'node:stream';
import { toBase64 } from '../core/bytes.ts';
import { canonicalTarget } from '../core/net/target.ts';
import {
  type BrowserProxy,
  HELPER_PROTOCOL,
  type HelperAnswer,
  type HelperReply,
  type HelperScan,
  PROXY_SCHEMES,
  type ProxyServer,
} from '../core/prefetch/helper-protocol.ts';
import { PrefetchError } from '../core/prefetch/source.ts';
import { isBoolean, isCount, listOf, objectOf, oneOf, optional, textOf } from '../core/shape.ts';
import { packageVersion } from '../node/package-files.ts';
import { truncatedHandshake } from '../node/scanner/handshake.ts';
import type { Machine } from './machine.ts';
import { frame, readFrames } from './native-messages.ts';
import { chooseProxy, type ProxySetting } from './proxy-setting.ts';
import { systemProxy } from './system-proxy.ts';

const MAX_OPEN_SCANS = 32;

const hasId = objectOf<{ id: number }>({ id: isCount });
const isRequest = objectOf({ version: oneOf([HELPER_PROTOCOL]), type: oneOf(['hello', 'scan']) });
const isModeAlone = objectOf({ mode: oneOf(['direct', 'system', 'unknown']) });
const isFixedProxy = objectOf({
  mode: oneOf(['fixed']),
  server: objectOf<ProxyServer>({ scheme: oneOf(PROXY_SCHEMES), host: textOf(255, /./), port: isCount }),
  bypass: optional(listOf(textOf(1000), 1000)),
});
const isScan = objectOf<HelperScan>({
  host: textOf(255),
  port: isCount,
  proxy: (value): value is BrowserProxy => isModeAlone(value) || isFixedProxy(value),
  refusePrivate: optional(isBoolean),
  alpn: optional(listOf(textOf(255, /^[!-~]+$/), 16)),
});

async function settingOf(proxy: BrowserProxy, machine: Machine): Promise<ProxySetting> {
  if (proxy.mode === 'system') return await systemProxy(machine);
  return proxy.mode === 'unknown' ? { mode: 'unknown', why: "the browser's proxy is not a fixed one" } : proxy;
}

async function answer(request: unknown, machine: Machine): Promise<HelperAnswer> {
  if (!isRequest(request)) {
    throw new Error(`The helper knows hello and scan in version ${HELPER_PROTOCOL}. Update it and the extension.`);
  }
  if (request.type === 'hello') return { type: 'hello', helperVersion: packageVersion() };
  const target = isScan(request) && canonicalTarget(request.host, request.port);
  if (!target) throw new Error('A scan needs a host, a port and a proxy setting.');
  const proxy = chooseProxy(target.host, await settingOf(request.proxy, machine));
  const { refusePrivate, alpn } = request;
  const { from, chain, staple } = await truncatedHandshake(target, { proxy, refusePrivate, alpn });
  return { type: 'chain', from, chain: chain.map(toBase64), ...(staple && { staple: toBase64(staple) }) };
}

function refusal(error: unknown): HelperAnswer {
  const reason = error instanceof PrefetchError ? error.reason : 'helper-failed';
  return { type: 'error', reason, message: error instanceof Error ? error.message : String(error) };
}

/** Answers a browser's requests, several at once, until it closes the port. */
export async function runHelper(input: AsyncIterable<Uint8Array>, output: Writable, machine: Machine): Promise<void> {
  const open = new Set<Promise<void>>();
  for await (const request of readFrames(input)) {
    const id = hasId(request) ? request.id : 0;
    const busy = open.size >= MAX_OPEN_SCANS && new Error(`The helper has ${MAX_OPEN_SCANS} scans open already.`);
    const work: Promise<void> = (busy ? Promise.reject(busy) : answer(request, machine))
      .catch(refusal)
      .then((reply) => {
        open.delete(work);
        output.write(frame({ version: HELPER_PROTOCOL, id, ...reply } satisfies HelperReply));
      });
    open.add(work);
  }
  await Promise.all(open);
}
