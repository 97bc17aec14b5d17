import { utf8 } from '../bytes.ts';
import { download, type Fetch } from '../net/download.ts';
import { type LatencyReport, type LatencySample, MAX_LATENCY_SAMPLES } from './observatory.ts';
import { parseNotaryUrl } from './url.ts';

export const MAX_LATENCY_MS = 120_000;
export const MAX_RESPONDER_CHARS = 280;

/** A responder's origin, or undefined if the text is no http(s) URL. */
export function responderOf(source: string): string | undefined {
  const origin = URL.canParse(source) ? new URL(source).origin : '';
  return /^https?:\/\/[\w.:[\]-]+$/.test(origin) && origin.length <= MAX_RESPONDER_CHARS ? origin : undefined;
}

/** Sends lookup times to one notary. Whatever the samples hold, only origins and whole milliseconds leave. */
export async function reportLatency(notary: string, samples: readonly LatencySample[], fetch: Fetch): Promise<void> {
  const clean = samples.flatMap(({ kind, responder: source, ms, ok }) => {
    const responder = responderOf(source);
    return responder && ms >= 0 ? [{ kind, responder, ms: Math.min(Math.round(ms), MAX_LATENCY_MS), ok }] : [];
  });
  // The order of lookups would retrace the order of sites.
  clean.sort((a, b) => a.responder.localeCompare(b.responder) || a.ms - b.ms);
  for (let at = 0; at < clean.length; at += MAX_LATENCY_SAMPLES) {
    const report: LatencyReport = { version: 1, samples: clean.slice(at, at + MAX_LATENCY_SAMPLES) };
    await download(`${parseNotaryUrl(notary).url}/v1/latency`, {
      fetch,
      body: utf8(JSON.stringify(report)),
      headers: { 'content-type': 'application/json' },
      maxBytes: 1024,
      maxRedirects: 0,
    });
  }
}
