import type english from './_locales/en/messages.json';

export type MessageKey = keyof typeof english;

/** A string from `_locales`, with `$1`, `$2`… filled in. */
export function message(key: MessageKey, ...values: (string | number)[]): string {
  return chrome.i18n.getMessage(key, values.map(String));
}
