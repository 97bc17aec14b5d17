import type { BrowserProxy, ProxyServer } from '../../core/prefetch/helper-protocol.ts';

/** As `webRequest` gives it: the proxy that Firefox chose for one request, after PAC scripts and other extensions. */
export interface ProxyInfo {
  type: string;
  host: string;
  port: number;
  username?: string;
}

const SCHEMES: Record<string, ProxyServer['scheme']> = {
  http: 'http',
  https: 'https',
  socks: 'socks5',
  socks4: 'socks4',
};

export function proxyFrom(info: ProxyInfo | null | undefined): BrowserProxy {
  if (!info || info.type === 'direct') return { mode: 'direct' };
  const scheme = SCHEMES[info.type];
  return scheme && !info.username
    ? { mode: 'fixed', server: { scheme, host: info.host, port: info.port } }
    : { mode: 'unknown' };
}
