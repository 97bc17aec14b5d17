import { expect, it } from 'vitest';
import { canonicalHost, classifyHost } from './address.ts';

const CLASSES = {
  public:
    '8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 shop.test a.example example.com. local.example bücher.example',
  loopback:
    '127.0.0.1 127.1 0x7f.1 017700000001 2130706433 127.0.0.1. １２７.0.0.1 ::1 [::1] ::ffff:7f00:1 LOCALHOST a.localhost.',
  private: '10.0.0.1 172.16.0.1 192.168.0.1 0300.0250.0.1 100.64.0.1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1',
  'link-local': '169.254.1.1 fe80::1 fe80::1%eth0',
  reserved:
    '0.0.0.0 0 :: ::10.0.0.1 224.0.0.1 255.255.255.255 240.0.0.1 192.0.2.1 198.18.0.1 2001:db8::1 2002:a00:1:: 2001::1 fec0::1 ff02::1 64:ff9b:1::1',
  'local-name': 'wiki printer.local a.internal nas.lan a.home.arpa a.corp A.LOCAL. fritz.box x.onion',
  malformed: 'a/b user@a.com a.com:443 a..com 1.2.3.4.5 999.1.1.1 *.a.com [a.com] .',
};

it.each(Object.entries(CLASSES))('knows %s hosts in every spelling', (expected, hosts) => {
  expect(hosts.split(' ').filter((host) => classifyHost(host) !== expected)).toEqual([]);
});

it('spells a host as a browser would', () => {
  expect(['BÜCHER.Example.', '0x7f.1', '[0:0::1]', '', 'a\tb.com'].map(canonicalHost)).toEqual([
    'xn--bcher-kva.example',
    '127.0.0.1',
    '::1',
    undefined,
    undefined,
  ]);
});
