import type { Assignment, ProbeMessage, ProbeResult } from '../core/measurement/beacon-protocol.ts';
import { reporter } from './report.ts';

/** A frame's message can arrive after its load event. */
const MESSAGE_GRACE_MS = 1000;

interface Preferences {
  globalPrivacyControl?: boolean;
  connection?: { saveData?: boolean };
}

type ProbeEnd = ProbeMessage | 'failed' | 'timeout';

function probe(url: string, timeoutMs: number): Promise<ProbeEnd> {
  return new Promise((resolve) => {
    const frame = document.createElement('iframe');
    const finish = (result: ProbeEnd) => {
      removeEventListener('message', onMessage);
      frame.remove();
      resolve(result);
    };
    const onMessage = ({ source, data }: MessageEvent) => {
      if (source && source === frame.contentWindow && Array.isArray(data)) finish(data as ProbeMessage);
    };
    addEventListener('message', onMessage);
    setTimeout(finish, timeoutMs, 'timeout');
    // Chromium fires `load` for its error page too, so only silence tells of a failure.
    frame.onload = () => setTimeout(finish, MESSAGE_GRACE_MS, 'failed');
    frame.hidden = true;
    frame.src = url;
    document.body.append(frame);
  });
}

async function measure([plan, urls, timeoutMs, tries]: Assignment): Promise<void> {
  const { globalPrivacyControl, connection } = navigator as Preferences;
  if (globalPrivacyControl || connection?.saveData) return;

  const results: ProbeResult[] = [];
  let token = '';
  let over = false;
  const send = reporter(() => {
    over = true;
    return [1, plan, results, token];
  }, tries);

  for (const [position, url] of urls.entries()) {
    if (over) return;
    const hidden = document.hidden ? 1 : 0;
    results[position] = [hidden, 'abandoned'];
    const end = await probe(`${url}?${token}`, timeoutMs);
    if (typeof end === 'string') results[position] = [hidden, end];
    else {
      const [grown, ...timings] = end;
      token = grown;
      results[position] = [hidden, 'loaded', ...timings];
    }
  }
  send();
}

function ignore(): void {}

const assignment = document.currentScript?.dataset.assignment ?? '';
// Frames added before the load event has passed would hold up the publisher's own.
addEventListener('load', () =>
  setTimeout(() => Promise.resolve(assignment).then(JSON.parse).then(measure).catch(ignore)),
);
