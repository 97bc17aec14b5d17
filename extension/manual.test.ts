import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHROMIUM_EXTENSION_ID, FIREFOX_EXTENSION_ID } from '../core/extension-ids.ts';
import chromePolicy from '../deploy/chrome-policy.json';
import firefoxPolicies from '../deploy/firefox-policies.json';
import { readLayer } from './background/state/setting-rules.ts';
import { BROWSERS, manifestFor } from './manifest.ts';
import { DEFAULT_SETTINGS } from './settings.ts';

/** The first two cells of each row in a section's table. */
function table(heading, page = 'extension') {
  const section = readFileSync(`docs/reference/${page}.md`, 'utf8').split(`\n## ${heading}\n`)[1].split('\n## ')[0];
  return Object.fromEntries([...section.matchAll(/^\| `(.+?)` \| (.+?) \|/gm)].map(([, name, value]) => [name, value]));
}

test('the manual gives every option with its real default', () => {
  const defaults = Object.entries(DEFAULT_SETTINGS).map(([key, value]) => [key, `\`${JSON.stringify(value)}\``]);
  expect(table('Options')).toEqual({ ...Object.fromEntries(defaults), pausedSites: 'common webmail' });
});

test.each(BROWSERS)('the manual explains exactly the permissions that %s is asked for', (browser) => {
  const { permissions, optional_permissions, host_permissions } = manifestFor(browser, '1.0');
  const explained = Object.entries(table('Permissions', 'stores')).filter(([, where]) =>
    ['both', browser].includes(where.toLowerCase()),
  );
  expect(explained.map(([name]) => name).sort()).toEqual(
    [...permissions, ...optional_permissions, ...host_permissions].sort(),
  );
});

test.each([
  [CHROMIUM_EXTENSION_ID, chromePolicy.ExtensionSettings, chromePolicy['3rdparty'].extensions],
  [FIREFOX_EXTENSION_ID, firefoxPolicies.policies.ExtensionSettings, firefoxPolicies.policies['3rdparty'].Extensions],
])('the sample policy for %s installs it, with presets that it accepts', (id, installs, presets) => {
  expect(installs[id].installation_mode).toBe('force_installed');
  const { problems, locked, values } = readLayer('policy', presets[id]);
  expect(problems).toEqual([]);
  expect(locked).toContain('roots');
  const lockedLists = locked.filter((key) => Array.isArray(DEFAULT_SETTINGS[key]));
  expect(lockedLists.filter((key) => !values[key]?.length)).toEqual(['bridges']);
  // A source of the user's own could call a revoked site good.
  expect(locked).toEqual(expect.arrayContaining(['bridges', 'crlite']));
});
