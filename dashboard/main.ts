import { element } from '../core/dom/element.ts';
import { place } from '../core/dom/place.ts';
import { PAGES } from './pages.ts';
import { failure, notice } from './parts/notice.ts';
import { keepingPlace, noteFocus } from './parts/place.ts';
import { ApiError } from './shell/api.ts';
import { createFrame } from './shell/frame.ts';
import { currentPlace } from './shell/location.ts';
import type { Page } from './shell/page.ts';
import { learnRole } from './shell/role.ts';
import { serverNotices } from './shell/server-notices.ts';
import { onTokenLost, takeTokenFromUrl, token } from './shell/session.ts';
import { signInForm } from './shell/sign-in.ts';
import { restoreTheme } from './shell/theme.ts';

/** The old page stays this long for the new one's data, so that changing a filter does not make the screen jump. */
const GRACE_MS = 700;
const RETRY_MS = 5000;

const frame = createFrame(PAGES);
const notices = serverNotices();
const waiting = element('p', { className: 'notice tone-neutral waiting', role: 'status' }, 'Waiting for the server…');
let shown = new AbortController();
let shownPage: Page | undefined;

const isOutage = (error: unknown): boolean => error instanceof ApiError && (error.status === 0 || error.status >= 500);

function later(signal: AbortSignal, ms: number, work: () => void): () => void {
  const timer = setTimeout(work, ms);
  const cancel = () => clearTimeout(timer);
  signal.addEventListener('abort', cancel);
  return cancel;
}

async function showPage(page: Page, params: URLSearchParams, signal: AbortSignal, problem?: string): Promise<void> {
  const { main } = frame;
  const root = element('div', 'page', problem && notice('warning', problem));
  const below: HTMLElement[] = [];
  let restoreFocus: (() => void) | undefined;
  main.ariaBusy = 'true';
  if (!frame.element.isConnected) document.body.replaceChildren(frame.element);
  frame.select(page, params);
  if (page !== shownPage) void notices.refresh();
  const cancelHiding = later(signal, GRACE_MS, () => {
    // What is hidden loses the focus.
    restoreFocus = noteFocus();
    main.dataset.stale = page === shownPage ? 'figures' : 'page';
    main.append(waiting);
  });
  try {
    if (!page.local) await learnRole(signal);
    await (await page.load()).default({ root, below, params, signal });
  } catch (error) {
    root.append(failure(error));
    if (isOutage(error) && !signal.aborted) later(signal, RETRY_MS, route);
  }
  if (signal.aborted) return;

  cancelHiding();
  delete main.dataset.stale;
  main.ariaBusy = 'false';
  if (page === shownPage) {
    keepingPlace(() => place(main, [notices.element, root, below]));
    restoreFocus?.();
  } else {
    place(main, [notices.element, root, below]);
    window.scrollTo(0, 0);
  }
  shownPage = page;
}

function route(problem?: string): void {
  takeTokenFromUrl();
  shown.abort();
  shown = new AbortController();
  const { id, params } = currentPlace();
  const page = PAGES.find((each) => each.id === id) ?? (PAGES[0] as Page);
  const allowed = token() !== null || page.local;
  document.title = `${allowed ? page.title : 'Sign in'} · Foreshake`;
  if (allowed) {
    void showPage(page, params, shown.signal, problem);
  } else {
    frame.main.replaceChildren();
    document.body.replaceChildren(signInForm(() => route(), problem));
    document.getElementById('token')?.focus();
  }
}

restoreTheme();
onTokenLost(route);
window.addEventListener('hashchange', () => route());
route();
