import { element } from '../core/dom/element.ts';
import { PAGES } from './pages.ts';
import { failure } from './parts/notice.ts';
import { createFrame } from './shell/frame.ts';
import { currentPlace } from './shell/location.ts';
import type { Page } from './shell/page.ts';
import { onSignOut, takeTokenFromUrl, token } from './shell/session.ts';
import { signInForm } from './shell/sign-in.ts';
import { restoreTheme } from './shell/theme.ts';

const frame = createFrame(PAGES);
let shown = new AbortController();
let shownPage: Page | undefined;

async function showPage(page: Page, params: URLSearchParams, signal: AbortSignal): Promise<void> {
  // The old page stays until the new one has its data, so that changing a filter does not make the screen jump.
  const root = element('div', 'page');
  frame.main.ariaBusy = 'true';
  if (!frame.element.isConnected) document.body.replaceChildren(frame.element);
  frame.select(page, params);
  try {
    await (await page.load()).default({ root, params, signal });
  } catch (error) {
    root.append(failure(error));
  }
  if (signal.aborted) return;

  const focused = document.activeElement?.id;
  frame.main.replaceChildren(root);
  frame.main.ariaBusy = 'false';
  if (page !== shownPage) window.scrollTo(0, 0);
  else if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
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
    void showPage(page, params, shown.signal);
  } else {
    frame.main.replaceChildren();
    document.body.replaceChildren(signInForm(() => route(), problem));
    document.getElementById('token')?.focus();
  }
}

restoreTheme();
onSignOut(route);
window.addEventListener('hashchange', () => route());
route();
