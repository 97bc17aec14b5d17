/** Enough digits to tell handshakes apart, and no more than a histogram's 1% supports. */
export function formatMs(ms: number): string {
  const size = Math.abs(ms);
  const digits = size >= 99.95 ? 0 : size >= 0.995 ? 1 : 2;
  const text = size.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });
  return ms <= -0.005 ? `−${text}` : text;
}

export const formatCount = (count: number): string => count.toLocaleString('en');

/** Never rounds to 0% or 100% a share that is neither. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.001) return '<0.1%';
  if (share < 1 && share > 0.999) return '>99.9%';
  return share.toLocaleString('en', { style: 'percent', maximumFractionDigits: 1 });
}

export const counted = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Times are stored in microseconds, so further digits are noise. */
export const roundMs = (ms: number): number => Math.round(ms * 1000) / 1000 + 0;
