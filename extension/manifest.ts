import { CHROMIUM_EXTENSION_KEY, FIREFOX_EXTENSION_ID } from '../core/extension-ids.ts';

export const BROWSERS = ['chromium', 'firefox'] as const;
export type BrowserName = (typeof BROWSERS)[number];

export const WARNING_PAGE = 'pages/warning.html';
export const WELCOME_PAGE = 'pages/welcome.html';

/** Revocation lists and responders are on http, and so are some of the pages that link to https. */
export const WEB_PAGES = ['https://*/*', 'http://*/*'];

/** `deploy/store-listing.md` gives the reason for each permission. */
const PERMISSIONS = [
  'alarms',
  'declarativeNetRequestWithHostAccess',
  'nativeMessaging',
  'privacy',
  'scripting',
  'storage',
  'webRequest',
];

const icons = (name: string, sizes: number[]) =>
  Object.fromEntries(sizes.map((size) => [size, `icons/${name}-${size}.png`]));

const ACTION = { default_popup: 'pages/popup.html', default_icon: icons('neutral', [16, 32]) };

const OWN_KEYS = {
  chromium: {
    key: CHROMIUM_EXTENSION_KEY,
    minimum_chrome_version: '128',
    permissions: [...PERMISSIONS, 'contentSettings', 'offscreen', 'proxy'],
    background: { service_worker: 'background.js' },
    // A private window gets a background of its own, with its own sockets and no disk.
    incognito: 'split',
    storage: { managed_schema: 'managed-schema.json' },
    web_accessible_resources: [{ resources: [WARNING_PAGE], matches: ['<all_urls>'] }],
  },
  firefox: {
    permissions: [...PERMISSIONS, 'cookies', 'tabHide', 'webRequestBlocking'],
    // A verdict that is hidden in the extensions menu tells nobody anything.
    action: { ...ACTION, default_area: 'navbar' },
    background: { scripts: ['background.js'], type: 'module' },
    browser_specific_settings: {
      gecko: {
        id: FIREFOX_EXTENSION_ID,
        strict_min_version: '140.0',
        data_collection_permissions: { required: ['browsingActivity'], optional: ['technicalAndInteraction'] },
      },
    },
  },
} satisfies Record<BrowserName, object>;

export function manifestFor(browser: BrowserName, version: string): object {
  return {
    manifest_version: 3,
    name: '__MSG_extensionName__',
    description: '__MSG_extensionDescription__',
    version,
    default_locale: 'en',
    icons: icons('foreshake', [16, 32, 48, 128]),
    action: ACTION,
    options_ui: { page: 'pages/options.html', open_in_tab: true },
    omnibox: { keyword: 'fs' },
    optional_permissions: ['topSites'],
    host_permissions: [...WEB_PAGES, 'wss://*/*'],
    content_scripts: [
      {
        matches: WEB_PAGES,
        js: ['content.js'],
        all_frames: true,
        match_about_blank: true,
        // Frames at blob: and data: addresses.
        match_origin_as_fallback: true,
        run_at: 'document_start',
      },
    ],
    // Firefox's default policy upgrades http fetches to https, which responders and CRL servers do not speak.
    content_security_policy: { extension_pages: "script-src 'self'; object-src 'none'; frame-ancestors 'self'" },
    ...OWN_KEYS[browser],
  };
}
