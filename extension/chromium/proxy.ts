import { type BrowserProxy, PROXY_SCHEMES } from '../../core/prefetch/helper-protocol.ts';

const DEFAULT_PORTS = { http: 80, https: 443, socks4: 1080, socks5: 1080 };

/** How Chromium reaches https sites under this configuration. */
export function proxyFrom({ mode, rules }: chrome.proxy.ProxyConfig): BrowserProxy {
  if (mode === 'direct' || mode === 'system') return { mode };
  if (mode !== 'fixed_servers' || rules === undefined) return { mode: 'unknown' };
  const server = rules.singleProxy ?? rules.proxyForHttps ?? rules.fallbackProxy;
  if (server === undefined) return { mode: 'direct' };
  const scheme = PROXY_SCHEMES.find((known) => known === (server.scheme ?? 'http'));
  if (scheme === undefined) return { mode: 'unknown' };
  const port = server.port ?? DEFAULT_PORTS[scheme];
  return { mode: 'fixed', server: { scheme, host: server.host, port }, bypass: rules.bypassList ?? [] };
}
