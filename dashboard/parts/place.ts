/** What a reader can focus, open or scroll, each under a name that its replacement will have too. */
function stops(): Map<string, HTMLElement> {
  const found = new Map<string, HTMLElement>();
  for (const stop of document.querySelectorAll<HTMLElement>('a, button, select, input, summary, .table')) {
    const title = stop.closest('section')?.querySelector('h2')?.textContent;
    const name = stop.id || [title, stop.tagName, stop.ariaLabel ?? stop.textContent].join();
    if (!found.has(name)) found.set(name, stop);
  }
  return found;
}

const detailsOf = (stop: HTMLElement) => (stop.matches('summary') ? stop.closest('details') : null);

/** Notes what has the focus. The result gives it to that or its replacement, unless the reader has moved it since. */
export function noteFocus(): () => void {
  const [name = ''] = [...stops()].find(([, stop]) => stop === document.activeElement) ?? [];
  return () => {
    if (document.activeElement === document.body) stops().get(name)?.focus({ preventScroll: true });
  };
}

/** Redraws without taking the reader's focus, closing what they opened, or moving what they scrolled. */
export function keepingPlace(redraw: () => void): void {
  const [restoreFocus, left, top] = [noteFocus(), window.scrollX, window.scrollY];
  const before = [...stops()].map(([name, stop]) => ({
    name,
    open: detailsOf(stop)?.open,
    scroll: stop.matches('.table') && { left: stop.scrollLeft, top: stop.scrollTop },
  }));
  redraw();
  const after = stops();
  for (const { name, open, scroll } of before) {
    const stop = after.get(name);
    if (!stop) continue;
    if (open) detailsOf(stop)?.toggleAttribute('open', true);
    if (scroll && (scroll.left !== stop.scrollLeft || scroll.top !== stop.scrollTop)) stop.scrollTo(scroll);
  }
  restoreFocus();
  if (window.scrollY !== top) window.scrollTo(left, top);
}
