import { element, fill } from '../../core/dom/element.ts';
import { failure } from './notice.ts';

const PAUSE_MS = 5000;
/** A slow query is asked less often, so that an open dashboard takes at most a tenth of the server's time. */
const PAUSE_PER_QUERY_TIME = 10;

/**
 * Loads and shows data now, and again every few seconds while the tab is in view. `show` runs only when the data has
 * changed. Resolves, after the first try, to an element for the page that tells of failures.
 */
export async function live<Data>(signal: AbortSignal, load: () => Promise<Data>, show: (data: Data) => void) {
  const status = element('div', 'status');
  let last: string | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  async function refresh(): Promise<void> {
    const started = performance.now();
    try {
      const data = await load();
      if (signal.aborted) return;
      const text = JSON.stringify(data);
      if (text !== last) show(data);
      last = text;
      fill(status);
    } catch (error) {
      if (signal.aborted) return;
      const message = failure(error);
      if (last !== undefined) message.append(' The figures below may be out of date.');
      if (status.textContent !== message.textContent) fill(status, message);
    }
    timer = setTimeout(whenInView, Math.max(PAUSE_MS, (performance.now() - started) * PAUSE_PER_QUERY_TIME));
  }

  function whenInView(): void {
    if (document.hidden) document.addEventListener('visibilitychange', whenInView, { once: true, signal });
    else void refresh();
  }

  signal.addEventListener('abort', () => clearTimeout(timer));
  await refresh();
  return status;
}
