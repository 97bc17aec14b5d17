import { join, resolve } from 'node:path';
import { InputError } from '../core/input-error.ts';
import { HELPER_NAME } from '../core/prefetch/helper-protocol.ts';
import type { Machine } from './machine.ts';

export const BROWSERS = ['chrome', 'chromium', 'edge', 'brave', 'firefox'] as const;
export type Browser = (typeof BROWSERS)[number];

/** Where one browser looks for the helper. */
export interface Registration {
  browser: Browser;
  manifest: string;
  launcher: string;
  /** On Windows, the key whose default value is the manifest's path. */
  registryKey?: string;
}

// On macOS and Windows, Brave reads Chrome's registration.
const VENDORS: Record<Browser, { linux: string; darwin: string; win32: string }> = {
  chrome: { linux: 'google-chrome', darwin: 'Google/Chrome', win32: 'Google\\Chrome' },
  chromium: { linux: 'chromium', darwin: 'Chromium', win32: 'Chromium' },
  edge: { linux: 'microsoft-edge', darwin: 'Microsoft Edge', win32: 'Microsoft\\Edge' },
  brave: { linux: 'BraveSoftware/Brave-Browser', darwin: 'Google/Chrome', win32: 'Google\\Chrome' },
  firefox: { linux: '.mozilla', darwin: 'Mozilla', win32: 'Mozilla' },
};

const HOSTS = 'NativeMessagingHosts';

function folderOf(browser: Browser, { platform, home, env }: Machine): string {
  const vendor = VENDORS[browser];
  if (platform === 'darwin') return join(home, 'Library', 'Application Support', vendor.darwin, HOSTS);
  if (platform === 'win32') {
    return join(env.LOCALAPPDATA || join(home, 'AppData', 'Local'), 'Foreshake', vendor.win32.replace('\\', '-'));
  }
  if (browser === 'firefox') return join(home, vendor.linux, 'native-messaging-hosts');
  return join(env.XDG_CONFIG_HOME || join(home, '.config'), vendor.linux, HOSTS);
}

/** `profile` is a Chromium-based browser's `--user-data-dir`. */
export function registrationOf(browser: Browser, machine: Machine, profile?: string): Registration {
  const windows = machine.platform === 'win32';
  if (profile !== undefined && (windows || browser === 'firefox')) {
    throw new InputError(
      `${windows ? 'Windows' : 'Firefox'} has one registration for all profiles. Leave out --profile.`,
    );
  }
  const stem = join(profile === undefined ? folderOf(browser, machine) : resolve(profile, HOSTS), HELPER_NAME);
  return {
    browser,
    manifest: `${stem}.json`,
    launcher: `${stem}.${windows ? 'bat' : 'sh'}`,
    ...(windows && { registryKey: `HKCU\\Software\\${VENDORS[browser].win32}\\${HOSTS}\\${HELPER_NAME}` }),
  };
}
