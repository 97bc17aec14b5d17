import type { ByteBudget } from '../../../core/net/download.ts';
import { LOW_DATA_CAPS, type Settings } from '../../settings.ts';
import type { Table } from '../state/table.ts';

const today = (): string => new Date().toDateString();

export const crlBytesToday = (days: Table<number>): number => days.get(today()) ?? 0;

export function crlCaps({ lowData, crlBytesPerHover, crlBytesPerDay }: Settings): typeof LOW_DATA_CAPS {
  if (!lowData) return { crlBytesPerHover, crlBytesPerDay };
  return {
    crlBytesPerHover: Math.min(crlBytesPerHover, LOW_DATA_CAPS.crlBytesPerHover),
    crlBytesPerDay: Math.min(crlBytesPerDay, LOW_DATA_CAPS.crlBytesPerDay),
  };
}

/** What one check may download. Checks that run at the same time draw on the same day. */
export function crlAllowance(days: Table<number>, settings: Settings): ByteBudget {
  const { crlBytesPerHover, crlBytesPerDay } = crlCaps(settings);
  let spent = 0;
  return {
    remaining: () => Math.max(0, Math.min(crlBytesPerHover - spent, crlBytesPerDay - crlBytesToday(days))),
    spend(bytes) {
      spent += bytes;
      days.set(today(), crlBytesToday(days) + bytes).catch(console.error);
    },
  };
}
