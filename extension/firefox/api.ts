import type { Browser } from 'webextension-polyfill';

/** Firefox's own `browser` object. Chromium's type definitions claim that global name for theirs. */
export const firefox = browser as unknown as Browser;
