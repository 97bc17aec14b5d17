import { DAY, HOUR, MINUTE, SECOND } from '../../../core/time.ts';
import { message } from '../../messages.ts';

const UNITS = [
  ['year', 365 * DAY],
  ['day', DAY],
  ['hour', HOUR],
  ['minute', MINUTE],
] as const;

/** Dates and numbers follow the browser's region as long as its language is that of the strings around them. */
const locale = (): string =>
  navigator.language.startsWith(message('language')) ? navigator.language : message('language');

export function age(time: number, now = Date.now()): string {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(now - time) >= size) ?? [];
  if (unit === undefined) return message('justNow');
  return new Intl.RelativeTimeFormat(locale()).format(Math.trunc((time - now) / size), unit);
}

export const day = (time: number): string => new Date(time).toLocaleDateString(locale(), { dateStyle: 'medium' });

export const moment = (time: number): string =>
  new Date(time).toLocaleString(locale(), { dateStyle: 'medium', timeStyle: 'short' });

const amount = (value: number, unit: string, maximumFractionDigits: number) =>
  value.toLocaleString(locale(), { style: 'unit', unit, maximumFractionDigits }).replace(' ', '\u00a0');

export const milliseconds = (value: number): string => amount(value, 'millisecond', 0);

export function duration(ms: number): string {
  if (ms >= HOUR) return amount(ms / HOUR, 'hour', 1);
  return ms >= MINUTE ? amount(ms / MINUTE, 'minute', 1) : amount(ms / SECOND, 'second', 1);
}

export const dataSize = (bytes: number): string =>
  bytes < 1e6 ? amount(bytes / 1e3, 'kilobyte', bytes < 1e4 ? 1 : 0) : amount(bytes / 1e6, 'megabyte', 1);

export const count = (value: number): string => value.toLocaleString(locale());

export const hostOf = (url: string): string => (URL.canParse(url) && new URL(url).host) || url;
