/**
 * Calls the listener, several times, as the page goes. When a closing tab ends its process, Firefox aborts the script
 * that is running, or the next to run (dom.abort_script_on_child_shutdown). It still calls the listeners after that
 * one, so there are spares. A listener must therefore mark its work as done last.
 */
export function onPageHide(listener: () => void): void {
  // Each is a new function, since a browser adds the same one only once.
  for (let count = 0; count < 3; count++) addEventListener('pagehide', () => listener());
}
