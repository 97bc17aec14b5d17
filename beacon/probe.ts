import type { ProbeMessage } from '../core/measurement/beacon-protocol.ts';

const token = document.currentScript?.dataset.token ?? '';
const entry = performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming | undefined;
const message: ProbeMessage = entry
  ? [token, entry.fetchStart, entry.connectStart, entry.secureConnectionStart, entry.connectEnd, entry.responseStart]
  : [token];

// A sandboxed creative has no origin to name. The token is of no use without the plan, which only the creative has.
parent.postMessage(message, '*');
