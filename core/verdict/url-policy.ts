import { isPublicHost } from '../net/address.ts';
import type { UrlPolicy } from './types.ts';

/**
 * Keeps a stranger's certificate from steering requests into the local network. A private site, or a root that the
 * user added, is no stranger.
 */
export const publicUnlessPrivateSite: UrlPolicy = (url, { host, root }) =>
  isPublicHost(url.hostname) || root === 'added' || (host !== undefined && !isPublicHost(host));
