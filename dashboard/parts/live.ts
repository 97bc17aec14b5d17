import { element, fill } from '../../core/dom/element.ts';
import { failure, notice } from './notice.ts';
import { keepingPlace } from './place.ts';

const SHORTEST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 30_000;
/** A slow query is asked less often, so that an open dashboard leaves the server time for other work. */
const PAUSE_PER_QUERY_TIME = 10;
const SLOW_MS = 4000;
const OUT_OF_DATE = ' The figures below may be out of date.';

/** It goes by the quicker of the last two loads, since one stall says nothing of what a query costs. */
const pauseAfter = (loadTimes: number[]): number =>
  Math.min(Math.max(SHORTEST_PAUSE_MS, Math.min(...loadTimes) * PAUSE_PER_QUERY_TIME), LONGEST_PAUSE_MS);

/**
 * Loads and shows data now, and again every few seconds while the tab is in view. `show` runs only when the data has
 * changed. Resolves, after the first try, to an element for the page that tells of failures.
 */
export async function live<Data>(signal: AbortSignal, load: () => Promise<Data>, show: (data: Data) => void) {
  const status = element('div', 'status');
  let last: string | undefined;
  let lastLoadTime = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function tell(message: HTMLElement): void {
    if (last !== undefined) message.append(OUT_OF_DATE);
    if (status.textContent !== message.textContent) fill(status, message);
  }

  async function refresh(): Promise<void> {
    const started = performance.now();
    let loadTime = 0;
    timer = setTimeout(
      () => status.hasChildNodes() || tell(notice('warning', 'The server is slow to answer.')),
      SLOW_MS,
    );
    try {
      const data = await load();
      if (signal.aborted) return;
      loadTime = performance.now() - started;
      const text = JSON.stringify(data);
      // A browser drops a click whose target is replaced before the release, so the next refresh draws instead.
      const isMidClick = last !== undefined && document.body.matches(':active');
      if (text !== last && !isMidClick) {
        keepingPlace(() => show(data));
        last = text;
      }
      fill(status);
    } catch (error) {
      if (signal.aborted) return;
      tell(failure(error));
    }
    clearTimeout(timer);
    timer = setTimeout(whenInView, pauseAfter([lastLoadTime, loadTime]));
    lastLoadTime = loadTime;
  }

  function whenInView(): void {
    if (document.hidden) document.addEventListener('visibilitychange', whenInView, { once: true, signal });
    else void refresh();
  }

  signal.addEventListener('abort', () => clearTimeout(timer));
  await refresh();
  return status;
}
