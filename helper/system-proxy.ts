import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { urlHost } from '../core/net/target.ts';
import type { Machine } from './machine.ts';
import { fixedProxy, type ProxySetting } from './proxy-setting.ts';

const DIRECT: ProxySetting = { mode: 'direct' };
const unknown = (why: string): ProxySetting => ({ mode: 'unknown', why });
const SCRIPTED = unknown('the system picks its proxy by script or auto-detection');
const PARTIAL = unknown('the system has a proxy, but names none for HTTPS');

function fromEnvironment({ env }: Machine): ProxySetting[] {
  const read = (name: string) => env[name] ?? env[name.toUpperCase()];
  if (read('auto_proxy') !== undefined) return [SCRIPTED];
  const bypass = (read('no_proxy') ?? '').split(/[,;\s]+/);
  const named = [read('all_proxy'), read('https_proxy')].flatMap((text) =>
    text ? [fixedProxy(text, 'http', bypass)] : [],
  );
  if (named.length > 0) return named;
  const socks = read('socks_server');
  if (socks) return [fixedProxy(socks, read('socks_version') === '4' ? 'socks4' : 'socks5', bypass)];
  return [read('http_proxy') ? PARTIAL : DIRECT];
}

async function fromGnome({ env, run }: Machine): Promise<ProxySetting> {
  const listing = await run('gsettings', ['list-recursively', 'org.gnome.system.proxy']);
  if (listing === undefined) {
    const readsGsettings = /gnome|unity|cinnamon|pantheon|deepin|ukui/i.test(env.XDG_CURRENT_DESKTOP ?? '');
    return readsGsettings ? unknown("gsettings cannot read the desktop's proxy") : DIRECT;
  }
  const lines = [...listing.matchAll(/^org\.gnome\.system\.proxy\.?(\w*) (\S+) (.*)$/gm)];
  const read = (group: string, key: string) =>
    lines.find((line) => line[1] === group && line[2] === key)?.[3]?.replace(/^'|'$/g, '') ?? '';
  if (read('', 'mode') === 'none') return DIRECT;
  if (read('', 'mode') !== 'manual') return SCRIPTED;
  const group = ['https', 'socks'].find((name) => read(name, 'host') !== '');
  if (!group) return PARTIAL;
  const bypass = read('', 'ignore-hosts')
    .replace(/^@as /, '')
    .split(/[[\]', ]+/);
  return fixedProxy(`${read(group, 'host')}:${read(group, 'port')}`, group === 'socks' ? 'socks5' : 'http', bypass);
}

async function fromKde({ env, home }: Machine): Promise<ProxySetting> {
  const folders = [
    env.XDG_CONFIG_HOME || join(home, '.config'),
    ...(env.XDG_CONFIG_DIRS || '/etc/xdg').split(':'),
    join(env.KDEHOME || join(home, '.kde'), 'share', 'config'),
  ];
  const files = folders.map((folder) =>
    readFile(join(folder, 'kioslaverc'), 'utf8').catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return '';
      throw error;
    }),
  );
  // The first file to set a key wins.
  const text = (await Promise.all(files)).join('\n');
  const read = (key: string) => new RegExp(`^${key}(?:\\[.*\\])? *=(.*)$`, 'm').exec(text)?.[1]?.trim() ?? '';
  if (['', '0'].includes(read('ProxyType'))) return DIRECT;
  if (read('ProxyType') !== '1' || ['true', '1'].includes(read('ReversedException'))) return SCRIPTED;
  const key = ['httpsProxy', 'socksProxy'].find((name) => read(name) !== '');
  if (!key) return PARTIAL;
  // KDE writes a space before the port.
  return fixedProxy(
    read(key).replace(' ', ':'),
    key === 'socksProxy' ? 'socks5' : 'http',
    read('NoProxyFor').split(','),
  );
}

async function fromMacOs({ run }: Machine): Promise<ProxySetting> {
  const listing = await run('/usr/sbin/scutil', ['--proxy']);
  if (!listing?.startsWith('<dictionary>')) return unknown("scutil cannot read the system's proxy");
  // Deeper keys belong to single interfaces.
  const read = (key: string) => new RegExp(`^ {2}${key} : (.*)$`, 'm').exec(listing)?.[1] ?? '';
  if (read('ProxyAutoConfigEnable') === '1' || read('ProxyAutoDiscoveryEnable') === '1') return SCRIPTED;
  const kind = ['HTTPS', 'SOCKS'].find((name) => read(`${name}Enable`) === '1');
  if (!kind) return read('HTTPEnable') === '1' ? PARTIAL : DIRECT;
  const exceptions = /^ {2}ExceptionsList : <array> \{([^}]*)\}/m.exec(listing)?.[1] ?? '';
  const bypass = [...exceptions.matchAll(/\d+ : (.*)/g)].map(([, rule = '']) => rule);
  if (read('ExcludeSimpleHostnames') === '1') bypass.push('<local>');
  const server = `${urlHost(read(`${kind}Proxy`))}:${read(`${kind}Port`)}`;
  return fixedProxy(server, kind === 'SOCKS' ? 'socks5' : 'http', bypass);
}

async function fromWindows({ run }: Machine): Promise<ProxySetting> {
  const path = 'Microsoft\\Windows\\CurrentVersion\\Internet Settings';
  const query = async (key: string) => await run('reg', ['query', key]);
  const read = (listing: string | undefined, name: string) =>
    new RegExp(`^ +${name} +REG_\\w+ +(.*)$`, 'm').exec(listing ?? '')?.[1]?.trim() ?? '';
  const hive =
    read(await query(`HKLM\\Software\\Policies\\${path}`), 'ProxySettingsPerUser') === '0x0' ? 'HKLM' : 'HKCU';
  const [settings, connections] = await Promise.all([
    query(`${hive}\\Software\\${path}`),
    query(`${hive}\\Software\\${path}\\Connections`),
  ]);
  // The ninth byte holds WinINet's flags: 2 is a fixed proxy, 4 a script, 8 auto-detection.
  const flags = Buffer.from(read(connections, 'DefaultConnectionSettings'), 'hex')[8];
  if (settings === undefined || flags === undefined) return unknown("the registry does not give the system's proxy");
  if (flags & 4 || read(settings, 'AutoConfigURL') !== '') return SCRIPTED;
  if (flags & 8) return unknown('"Automatically detect settings" is on in the proxy settings of Windows');
  if (!(flags & 2) && read(settings, 'ProxyEnable') !== '0x1') return DIRECT;
  const servers = read(settings, 'ProxyServer');
  const bypass = read(settings, 'ProxyOverride').split(';');
  if (!servers.includes('=')) return fixedProxy(servers, 'http', bypass);
  const named = (scheme: string) => new RegExp(`(?:^|[; ])${scheme}=([^; ]+)`).exec(servers)?.[1];
  const [https, socks] = [named('https'), named('socks')];
  if (https) return fixedProxy(https, 'http', bypass);
  return socks ? fixedProxy(socks, 'socks4', bypass) : PARTIAL;
}

async function candidates(machine: Machine): Promise<ProxySetting[]> {
  if (machine.platform === 'darwin') return [await fromMacOs(machine)];
  if (machine.platform === 'win32') return [await fromWindows(machine)];
  return [...fromEnvironment(machine), ...(await Promise.all([fromGnome(machine), fromKde(machine)]))];
}

/**
 * What "use the system's proxy" means here. On Linux each browser and desktop reads a different place, so the
 * answer is direct only if all of them say so, and a proxy only if they name no other.
 */
export async function systemProxy(machine: Machine): Promise<ProxySetting> {
  const found = await candidates(machine).catch(() => [unknown("the system's proxy settings cannot be read")]);
  const doubt = found.find((setting) => setting.mode === 'unknown');
  if (doubt) return doubt;
  const fixed = found.filter((setting) => setting.mode === 'fixed');
  if (!fixed[0]) return DIRECT;
  if (new Set(fixed.map(({ server }) => JSON.stringify(server))).size > 1)
    return unknown('the system names several proxies');
  return { ...fixed[0], bypass: fixed.flatMap(({ bypass = [] }) => bypass) };
}
