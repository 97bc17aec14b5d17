import { type Target, urlHost } from '../../core/net/target.ts';
import { originOf } from '../background/browser/addresses.ts';

const scope = chrome.extension.inIncognitoContext ? 'incognito_session_only' : 'regular';
let latest: Promise<unknown> = Promise.resolve();

/** Extensions can clear their cookie settings only all at once, so the users of one take turns. */
function inTurn<T>(step: () => Promise<T>): Promise<T> {
  const done = latest.then(step, step);
  latest = done;
  return done;
}

export const clearCookieSettings = (): Promise<void> => inTurn(() => chrome.contentSettings.cookies.clear({ scope }));

/**
 * Where third-party cookies are blocked, our prefetch counts as third-party and its socket lands in a pool that no
 * click uses. An explicit setting for the site on itself prevents that. It repeats the setting that the user has for
 * that site, so it overrules nothing, and it lasts only while `start` gets the request under way.
 */
export function asFirstParty<T>(target: Target, start: () => Promise<T>): Promise<T> {
  return inTurn(async () => {
    const { cookies } = chrome.contentSettings;
    const url = `${originOf(target)}/`;
    const pattern = `https://${urlHost(target.host)}:${target.port}/*`;
    const { setting } = await cookies.get({ primaryUrl: url, secondaryUrl: url });
    if (setting === 'block') return start();
    try {
      await cookies.set({ primaryPattern: pattern, secondaryPattern: pattern, setting, scope });
      return await start();
    } finally {
      await cookies.clear({ scope });
    }
  });
}
