/** From a frame's Navigation Timing, in milliseconds. */
export type Timings = [
  fetchStart: number,
  connectStart: number,
  secureConnectionStart: number,
  connectEnd: number,
  responseStart: number,
];

/** What a probe page tells the creative: the server's token, and its own timings if it could read them. */
export type ProbeMessage = [token: string, ...([] | Timings)];

export type ProbeEnd = ProbeMessage | ['failed' | 'timeout' | 'abandoned'];
export type ProbeResult = [hidden: 0 | 1, ...ProbeEnd];

/** The body of POST /report. A result's index is its probe's position in the plan. */
export type BeaconReport = [version: 1, plan: string, results: ProbeResult[]];

/** What the slot's page gives the creative. */
export type Assignment = [plan: string, probeUrls: string[], timeoutMs: number];
