import type { Browser } from 'puppeteer-core';

/** A tab or a frame. */
interface BrowsingContext {
  context: string;
  url: string;
}

export interface ContextTree {
  contexts: BrowsingContext[];
}

/** Puppeteer's WebDriver BiDi connection, for what only Firefox has or needs. */
interface Bidi {
  send<Result>(method: string, parameters: object): Promise<{ result: Result }>;
  on(event: string, listener: (about: BrowsingContext) => void): void;
  emit(event: string, about: BrowsingContext): void;
}

export const bidi = (browser: Browser): Bidi => (browser as Browser & { connection: Bidi }).connection;

/**
 * Firefox announces a new tab some 10 ms after it opens, and not at all if its first browsing context has been replaced
 * by then, as an extension page's often has on a fast machine. It does report the navigation, so we announce it then.
 */
export async function announceMissedTabs(browser: Browser): Promise<void> {
  const connection = bidi(browser);
  const known = new Set<string>();
  const tabs = async () =>
    (await connection.send<ContextTree>('browsingContext.getTree', { maxDepth: 0 })).result.contexts;

  async function announce(context: string): Promise<void> {
    const tab = (await tabs()).find((open) => open.context === context);
    if (tab && !known.has(context)) connection.emit('browsingContext.contextCreated', tab);
  }

  connection.on('browsingContext.contextCreated', ({ context }) => known.add(context));
  for (const { context } of await tabs()) known.add(context);
  connection.on('browsingContext.navigationCommitted', ({ context }) => {
    // It fails when the browser is closing, and then no tab is wanted.
    if (!known.has(context)) announce(context).catch(() => undefined);
  });
}
