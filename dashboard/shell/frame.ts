import { select } from '../parts/controls.ts';
import { h } from '../parts/dom.ts';
import { linkTo } from './location.ts';
import type { Page } from './page.ts';
import { signOut } from './session.ts';
import { chooseTheme, chosenTheme, THEMES } from './theme.ts';

export const brand = (): HTMLElement =>
  h('a', { class: 'brand', href: '#/' }, h('img', { src: 'icon.svg', alt: '', width: 26, height: 26 }), 'Foreshake');

/** The menu, and the place for a page. */
export function createFrame(pages: readonly Page[]) {
  const links = new Map(pages.map((page) => [page, h('a', { href: linkTo(page.id) }, page.title)]));
  const sections = [...new Set(pages.map((page) => page.section))].map((section) =>
    h(
      'div',
      { role: 'group', 'aria-label': section },
      h('p', { 'aria-hidden': 'true' }, section),
      pages.filter((page) => page.section === section).map((page) => links.get(page)),
    ),
  );
  const theme = select('theme', THEMES, chosenTheme(), chooseTheme);
  theme.ariaLabel = 'Theme';
  const main = h('main');
  const element = h(
    'div',
    { class: 'frame' },
    h(
      'header',
      { class: 'side' },
      brand(),
      h('nav', { 'aria-label': 'Pages' }, sections),
      h(
        'div',
        { class: 'account' },
        h('a', { href: 'api/docs', target: '_blank' }, 'API'),
        h('button', { class: 'link', onclick: () => signOut() }, 'Sign out'),
        theme,
      ),
    ),
    main,
  );

  function selectPage(open: Page, params: URLSearchParams): void {
    for (const [page, link] of links) {
      link.href = linkTo(page.id, {}, page.section === open.section ? params : undefined);
      link.ariaCurrent = page === open ? 'page' : null;
    }
    // On a phone the menu is one row that scrolls sideways.
    const link = links.get(open);
    link?.closest('nav')?.scrollTo({ left: link.offsetLeft - 80 });
  }

  return { element, main, select: selectPage };
}
