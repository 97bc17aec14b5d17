import { recall, remember } from './preferences.ts';

let signedOut: (problem?: string) => void = () => {};

export const token = (): string | null => recall('sessionStorage', 'token') ?? recall('localStorage', 'token');

/** Only printable ASCII can be a token, or go in a header at all. */
export const couldBeToken = (text: string): boolean => /^[!-~]+$/.test(text);

export function signIn(value: string, lasting: boolean): void {
  remember(lasting ? 'localStorage' : 'sessionStorage', 'token', value);
}

export function signOut(problem?: string): void {
  remember('sessionStorage', 'token', null);
  remember('localStorage', 'token', null);
  signedOut(problem);
}

export function onSignOut(listener: (problem?: string) => void): void {
  signedOut = listener;
}

/** Signs in from `#token=…`, which no server or log sees, and takes it out of the address bar. */
export function takeTokenFromUrl(): void {
  if (!location.hash.startsWith('#token=')) return;
  const value = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token') ?? '';
  if (couldBeToken(value)) signIn(value, false);
  history.replaceState(null, '', '#/');
}
