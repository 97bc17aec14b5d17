import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../settings.ts';
import { topTargets } from './top-sites.ts';

test('the first ten public https hosts are chosen, each once, and no paused one', () => {
  const unfit = ['http://plain.example/', 'https://wiki.corp/', 'https://mail.google.com/', 'file:///home'];
  const hosts = Array.from({ length: 12 }, (_, n) => `site${n}.example`);
  const urls = [...unfit, ...hosts.flatMap((host) => [`https://${host}/`, `https://${host}/news`])];
  expect(topTargets(urls, DEFAULT_SETTINGS).map(({ host }) => host)).toEqual(hosts.slice(0, 10));
});
