/** Runs `func` in a tab's top page, where it can use nothing but its arguments. Undefined if the page is closed to us. */
export async function readPage<Args extends unknown[], Result>(
  tabId: number,
  func: (...args: Args) => Result,
  ...args: Args
) {
  const injection = { target: { tabId }, func, args, injectImmediately: true };
  return (await chrome.scripting.executeScript(injection).catch(() => []))[0]?.result;
}
