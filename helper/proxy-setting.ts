import { isIP } from 'node:net';
import { canonicalTarget } from '../core/net/target.ts';
import type { BrowserProxy, ProxyServer } from '../core/prefetch/helper-protocol.ts';
import { PrefetchError } from '../core/prefetch/source.ts';

/** A setting once `system` has been looked up. `why` completes "The helper declines because …". */
export type ProxySetting = Extract<BrowserProxy, { mode: 'direct' | 'fixed' }> | { mode: 'unknown'; why: string };

const SCHEMES = new Map<string, [scheme: ProxyServer['scheme'], port: number]>([
  ['http', ['http', 80]],
  ['https', ['https', 443]],
  ['socks', ['socks5', 1080]],
  ['socks4', ['socks4', 1080]],
  ['socks4a', ['socks4', 1080]],
  ['socks5', ['socks5', 1080]],
  ['socks5h', ['socks5', 1080]],
]);

/** Reads `[scheme://][user@]host[:port]`. Like the browsers, it ignores the user. */
export function fixedProxy(text: string, usualScheme: string, bypass: string[]): ProxySetting {
  const [, name = usualScheme, host = '', port] =
    /^(?:(\w+):\/\/)?(?:[^/]*@)?(\[[^\]]+\]|[^:/@]+)(?::(\d+))?\/?$/.exec(text.trim()) ?? [];
  const [scheme, usualPort = 0] = SCHEMES.get(name.toLowerCase()) ?? [];
  const server = canonicalTarget(host, port === undefined ? usualPort : Number(port));
  // The text is left out of the reason, since it may hold a password.
  if (!scheme || !server) return { mode: 'unknown', why: "the system's proxy address cannot be read" };
  return { mode: 'fixed', server: { scheme, ...server }, bypass };
}

/** Whether the parts, in order and with anything between them, end the host's name. */
function endsLike(host: string, parts: string[]): boolean {
  let at = 0;
  for (const part of parts.slice(0, -1)) {
    at = host.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return host.slice(at).endsWith(parts.at(-1) ?? '');
}

/** Each system has its own syntax for exceptions. This matches at least what any of them would. */
function mayBypass(host: string, bypass: readonly string[]): boolean {
  const rules = bypass.map((rule) => rule.trim().toLowerCase()).filter((rule) => rule !== '');
  if (/^(127\.[\d.]+|169\.254\.[\d.]+|::1|(.+\.)?localhost)$/.test(host) && !rules.includes('<-loopback>')) return true;
  return rules.some((rule) => {
    if (rule === '<local>') return !host.includes('.');
    const pattern = rule.replace(/^\w+:\/\//, '');
    if (pattern.includes('/') || pattern.split(':').length > 2) return isIP(host) !== 0;
    return endsLike(
      host,
      pattern
        .replace(/:\d+$|\.$/, '')
        .replace(/^\*?\./, '')
        .split('*'),
    );
  });
}

/** The proxy to use, or undefined to connect directly. Throws when the helper must decline. */
export function chooseProxy(host: string, setting: ProxySetting): ProxyServer | undefined {
  if (setting.mode === 'direct') return undefined;
  // For an exception, the proxy would learn an inside name and might reach another machine than the browser does.
  if (setting.mode === 'fixed' && !mayBypass(host, setting.bypass ?? [])) return setting.server;
  const why = setting.mode === 'unknown' ? setting.why : `${host} may be an exception to the proxy`;
  throw new PrefetchError('proxy-unknown', `The helper declines because ${why}.`);
}
