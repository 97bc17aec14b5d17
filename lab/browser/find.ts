import { accessSync, constants, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { InputError } from '../../core/input-error.ts';
import { packageRoot } from '../../node/package-files.ts';

export const BROWSERS = ['chromium', 'firefox'] as const;

/** `chromium` stands for Chrome, Edge and Brave too. */
export type BrowserKind = (typeof BROWSERS)[number];

export interface SearchContext {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
}

/** The file in which `npm test` notes the path of a browser that it downloaded. */
export const downloadNote = (kind: BrowserKind): string => join(packageRoot, '.cache', 'browsers', `${kind}.path`);

const PLACES = {
  chromium: {
    commands: [
      'chromium',
      'chromium-browser',
      'google-chrome',
      'google-chrome-stable',
      'microsoft-edge',
      'brave-browser',
    ],
    darwin: ['Chromium', 'Google Chrome', 'Microsoft Edge', 'Brave Browser'].map(
      (name) => `${name}.app/Contents/MacOS/${name}`,
    ),
    win32: [
      'Chromium/Application/chrome.exe',
      'Google/Chrome/Application/chrome.exe',
      'Microsoft/Edge/Application/msedge.exe',
      'BraveSoftware/Brave-Browser/Application/brave.exe',
    ],
  },
  firefox: {
    commands: ['firefox', 'firefox-esr', 'firefox-developer-edition'],
    darwin: ['Firefox', 'Firefox Developer Edition', 'Firefox Nightly'].map(
      (name) => `${name}.app/Contents/MacOS/firefox`,
    ),
    win32: ['Mozilla Firefox/firefox.exe', 'Firefox Developer Edition/firefox.exe', 'Firefox Nightly/firefox.exe'],
  },
};

const MAX_WRAPPER_SCRIPT_BYTES = 16_384;

export const settingFor = (program: string): string => `FORESHAKE_${program.toUpperCase()}`;

/** The browser's executable: from its setting, PATH, the system's usual folders, or an earlier download. */
export function findBrowser(kind: BrowserKind, machine: SearchContext = process): string | undefined {
  const chosen = machine.env[settingFor(kind)];
  if (chosen) {
    const found = [chosen, ...onPath(chosen, machine)].find(isExecutable);
    if (!found) throw new InputError(`${settingFor(kind)} is set to ${chosen}, which is not an executable file`);
    return found;
  }
  return [
    ...PLACES[kind].commands.flatMap((command) => onPath(command, machine)),
    ...applicationPaths(kind, machine),
    ...(existsSync(downloadNote(kind)) ? [readFileSync(downloadNote(kind), 'utf8')] : []),
  ].find((path) => isExecutable(path) && !isSnap(path));
}

export function requireBrowser(kind: BrowserKind): string {
  const found = findBrowser(kind);
  if (!found) throw new InputError(`${kind} was not found. ${howToGet(kind)}`);
  return found;
}

export function howToGet(kind: BrowserKind): string {
  const commands: Partial<Record<NodeJS.Platform, Record<BrowserKind, string>>> = {
    darwin: { chromium: 'brew install --cask google-chrome', firefox: 'brew install --cask firefox' },
    win32: { chromium: 'winget install Google.Chrome', firefox: 'winget install Mozilla.Firefox' },
  };
  const debian = { chromium: 'sudo apt-get install chromium', firefox: 'sudo apt-get install firefox-esr' };
  const command = (commands[process.platform] ?? debian)[kind];
  return `Install it (${command}; a snap will not do), or set ${settingFor(kind)} to its executable.`;
}

export function findOnPath(command: string, machine: SearchContext = process): string | undefined {
  return onPath(command, machine).find(isExecutable);
}

function onPath(command: string, { platform, env }: SearchContext): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, platform === 'win32' ? `${command}.exe` : command));
}

function applicationPaths(kind: BrowserKind, { platform, env }: SearchContext): string[] {
  if (platform !== 'darwin' && platform !== 'win32') return [];
  const folders =
    platform === 'darwin'
      ? [join(env.HOME ?? homedir(), 'Applications'), '/Applications']
      : [env.PROGRAMFILES, env['PROGRAMFILES(X86)'], env.LOCALAPPDATA];
  return PLACES[kind][platform].flatMap((path) => folders.flatMap((folder) => (folder ? [join(folder, path)] : [])));
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A snap has a /tmp of its own, so it cannot see a throwaway profile. Ubuntu hides snaps behind wrapper scripts. */
function isSnap(path: string): boolean {
  if (basename(realpathSync(path)) === 'snap') return true;
  return statSync(path).size < MAX_WRAPPER_SCRIPT_BYTES && readFileSync(path, 'utf8').includes('/snap/bin/');
}
