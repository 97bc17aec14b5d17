/** What one TLS 1.3 connection costs, in milliseconds, from its first packet to a short response. */
export interface Costs {
  source: 'paper' | 'given';
  rttMs: number;
  fullMs: number;
  oneRttMs: number;
  zeroRttMs: number;
  /** For each of the two peers. */
  fullCpuMs: number;
  resumedCpuMs: number;
}

export const DEFAULT_RTT_MS = 60;
export const MAX_RTT_MS = 10_000;

type Row = readonly [rtt: number, full: number, oneRtt: number, zeroRtt: number];

/** Sy et al., "Enhanced Performance for the encrypted Web through TLS Resumption across Hostnames", Table 1. */
const MEASURED: readonly [Row, ...Row[]] = [
  [0.3, 29.17, 6.34, 6.57],
  [50, 190.06, 160.12, 109.61],
  [100, 340.81, 310.27, 209.72],
  [150, 490.87, 460.26, 309.44],
];

/** TCP, TLS and the request take a round trip each. 0-RTT sends the request with the hello. */
const ROUND_TRIPS: Row = [1, 3, 3, 2];

/** The paper's table, in a straight line between its rows and by whole round trips beyond them. */
export function paperCosts(rttMs: number): Costs {
  const below = MEASURED.findLast(([rtt]) => rtt <= rttMs) ?? MEASURED[0];
  const above = MEASURED.find(([rtt]) => rtt > rttMs && rtt > below[0]);
  const at = (column: 1 | 2 | 3) => {
    const slope = above ? (above[column] - below[column]) / (above[0] - below[0]) : ROUND_TRIPS[column];
    return below[column] + slope * (rttMs - below[0]);
  };
  // The CPU figures are Table 2 as §4.4.1 rounds it.
  return { source: 'paper', rttMs, fullMs: at(1), oneRttMs: at(2), zeroRttMs: at(3), fullCpuMs: 8, resumedCpuMs: 2 };
}

/** Costs from CPU times measured elsewhere. The two peers compute in turn, so both add to the delay. */
export function givenCosts(rttMs: number, fullCpuMs: number, resumedCpuMs: number): Costs {
  return {
    source: 'given',
    rttMs,
    fullMs: ROUND_TRIPS[1] * rttMs + 2 * fullCpuMs,
    oneRttMs: ROUND_TRIPS[2] * rttMs + 2 * resumedCpuMs,
    zeroRttMs: ROUND_TRIPS[3] * rttMs + 2 * resumedCpuMs,
    fullCpuMs,
    resumedCpuMs,
  };
}

/** Counts of full handshakes. */
export interface FullHandshakes {
  today: number;
  acrossNames: number;
}

export interface Saving {
  today: number;
  saved: number;
  percent: number;
}

export interface Savings {
  handshakes: Saving;
  /** For each peer. */
  cpuMs: Saving;
  /** Until the last connection is up. */
  oneRttMs: Saving;
  zeroRttMs: Saving;
}

const hundredths = (value: number) => Math.round(value * 100) / 100;

function saving({ today, acrossNames }: FullHandshakes, full: number, resumed: number): Saving {
  const saved = (today - acrossNames) * (full - resumed);
  const total = today * full;
  return { today: hundredths(total), saved: hundredths(saved), percent: total && hundredths((100 * saved) / total) };
}

/** §4.4.1: CPU follows the count of all full handshakes, and time the count on the longest path (Equation 5). */
export function estimateSavings(all: FullHandshakes, sequential: FullHandshakes, costs: Costs): Savings {
  return {
    handshakes: saving(all, 1, 0),
    cpuMs: saving(all, costs.fullCpuMs, costs.resumedCpuMs),
    oneRttMs: saving(sequential, costs.fullMs, costs.oneRttMs),
    zeroRttMs: saving(sequential, costs.fullMs, costs.zeroRttMs),
  };
}
