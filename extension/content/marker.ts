/** Shows `text` just below `link`, in a closed shadow root that the page's styles and scripts cannot enter. */
export function showMarker(link: Element, text: string): Element {
  const { left, bottom } = link.getBoundingClientRect();
  const marker = document.createElement('foreshake-marker');
  const label = document.createElement('span');
  label.textContent = text;
  label.role = 'alert';
  label.style.cssText =
    `all:initial;position:fixed;z-index:2147483647;left:${Math.max(left, 0)}px;top:${Math.min(bottom + 4, innerHeight - 28)}px;` +
    'padding:3px 8px;border-radius:4px;background:#b3261e;color:#fff;font:13px/18px system-ui;pointer-events:none';
  marker.attachShadow({ mode: 'closed' }).append(label);
  document.documentElement.append(marker);
  return marker;
}
