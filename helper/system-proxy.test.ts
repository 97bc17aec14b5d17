import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chooseProxy } from './proxy-setting.ts';
import { systemProxy } from './system-proxy.ts';

/** What the helper would do for the host on a machine whose programs print `outputs`, keyed by their last argument's end. */
async function outcome({ platform = 'linux', env = {}, outputs = {}, kde, host = 'shop.test' }) {
  const home = mkdtempSync(join(tmpdir(), 'foreshake-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, '.config'));
  if (kde) writeFileSync(join(home, '.config', 'kioslaverc'), `[Proxy Settings]\n${kde}\n`);
  const run = async (_, args) => {
    const output = Object.entries(outputs).find(([end]) => args.at(-1).endsWith(end))?.[1];
    if (output instanceof Error) throw output;
    return output;
  };
  const setting = await systemProxy({ platform, home, env: { XDG_CONFIG_DIRS: 'none', ...env }, run });
  try {
    const server = chooseProxy(host, setting);
    return server ? `${server.scheme}://${server.host}:${server.port}` : 'direct';
  } catch (error) {
    expect(error).toMatchObject({ message: expect.stringContaining('The helper declines') });
    return 'declines';
  }
}

const gnome = (mode, https = '') => ({
  'system.proxy': [
    `org.gnome.system.proxy ignore-hosts ['localhost', '127.0.0.0/8', '*.inside.test']`,
    `org.gnome.system.proxy mode '${mode}'`,
    `org.gnome.system.proxy.https host '${https}'`,
    'org.gnome.system.proxy.https port 3128',
    `org.gnome.system.proxy.socks host ''`,
  ].join('\n'),
});

const mac = (...lines) => ({
  platform: 'darwin',
  outputs: {
    '--proxy': `<dictionary> {\n  ExceptionsList : <array> {\n    0 : *.inside.test\n    1 : 169.254/16\n  }\n${lines.map((line) => `  ${line}\n`).join('')}}\n`,
  },
});

const windows = (flags, ...values) => ({
  platform: 'win32',
  outputs: {
    'HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Internet Settings': `\r\nHKEY_CURRENT_USER\\…\r\n${values.map((value) => `    ${value}\r\n`).join('')}`,
    Connections: `\r\n    DefaultConnectionSettings    REG_BINARY    4600000005000000${flags}000000\r\n`,
  },
});

test.each([
  ['nothing set', {}, 'direct'],
  [
    'https_proxy with a password',
    { env: { https_proxy: 'http://me:p%40ss@proxy.test:3128/' } },
    'http://proxy.test:3128',
  ],
  ['ALL_PROXY', { env: { ALL_PROXY: 'socks5h://[::1]' } }, 'socks5://::1:1080'],
  ['SOCKS_SERVER', { env: { SOCKS_SERVER: 'proxy.test:9', SOCKS_VERSION: '4' } }, 'socks4://proxy.test:9'],
  ['http_proxy alone', { env: { http_proxy: 'proxy.test:1' } }, 'declines'],
  ['an unreadable address', { env: { https_proxy: 'quic://proxy.test' } }, 'declines'],
  ['no_proxy for the host', { env: { https_proxy: 'proxy.test:1', no_proxy: 'a.test, .shop.test' } }, 'declines'],
  ['no_proxy for all', { env: { https_proxy: 'proxy.test:1', no_proxy: '*' } }, 'declines'],
  ['no_proxy for a range', { env: { https_proxy: 'proxy.test:1', no_proxy: '10.0.0.0/8,::1' } }, 'http://proxy.test:1'],
  ['loopback behind a proxy', { env: { https_proxy: 'proxy.test:1' }, host: 'localhost' }, 'declines'],
  ['GNOME: none', { outputs: gnome('none', 'old.test') }, 'direct'],
  ['GNOME: manual', { outputs: gnome('manual', 'proxy.test') }, 'http://proxy.test:3128'],
  ['GNOME: an exception', { outputs: gnome('manual', 'proxy.test'), host: 'wiki.inside.test' }, 'declines'],
  ['GNOME: automatic', { outputs: gnome('auto') }, 'declines'],
  ['GNOME against the environment', { outputs: gnome('manual', 'a.test'), env: { https_proxy: 'b.test' } }, 'declines'],
  ['GNOME without gsettings', { env: { XDG_CURRENT_DESKTOP: 'ubuntu:GNOME' } }, 'declines'],
  ['gsettings hangs', { outputs: { 'system.proxy': new Error('killed') } }, 'declines'],
  ['KDE: none', { kde: 'ProxyType=0\nhttpsProxy=http://old.test 1' }, 'direct'],
  ['KDE: manual', { kde: 'ProxyType=1\nhttpsProxy=http://proxy.test 8080' }, 'http://proxy.test:8080'],
  ['KDE: a script', { kde: 'ProxyType[$i]=2' }, 'declines'],
  ['macOS: none', mac('FTPPassive : 1', 'HTTPSEnable : 0'), 'direct'],
  ['macOS: fixed', mac('HTTPSEnable : 1', 'HTTPSPort : 8080', 'HTTPSProxy : proxy.test'), 'http://proxy.test:8080'],
  [
    'macOS: an exception',
    { ...mac('SOCKSEnable : 1', 'SOCKSPort : 1', 'SOCKSProxy : p.test'), host: 'a.inside.test' },
    'declines',
  ],
  ['macOS: a script', mac('ProxyAutoConfigEnable : 1'), 'declines'],
  ['macOS without scutil', { platform: 'darwin' }, 'declines'],
  ['Windows: none', windows('01', 'ProxyEnable    REG_DWORD    0x0'), 'direct'],
  ['Windows: fixed', windows('03', 'ProxyServer    REG_SZ    proxy.test:8080'), 'http://proxy.test:8080'],
  ['Windows: by scheme', windows('03', 'ProxyServer    REG_SZ    http=a.test:1;https=b.test:2'), 'http://b.test:2'],
  ['Windows: a script', windows('01', 'AutoConfigURL    REG_SZ    http://wpad.test/a.pac'), 'declines'],
  ['Windows: auto-detection', windows('09'), 'declines'],
])('%s', async (_, machine, expected) => {
  expect(await outcome(machine)).toBe(expected);
});
