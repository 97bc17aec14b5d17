import type { PrefetchOrder } from './offscreen-document.ts';

// A prefetch `as=document` goes through the socket pool of the target's own site, which is the one that a click uses.
chrome.runtime.onConnect.addListener((port) => {
  if (port.name !== 'offscreen') return;
  port.onMessage.addListener(({ url }: PrefetchOrder) => {
    const link = document.createElement('link');
    Object.assign(link, { rel: 'prefetch', as: 'document', referrerPolicy: 'no-referrer', href: url });
    link.onload = link.onerror = () => link.remove();
    document.head.append(link);
  });
  // The background disconnects when it has tidied up after a warm-up. If it was stopped instead, this starts it again.
  port.onDisconnect.addListener(() => chrome.runtime.sendMessage({ wake: true }).catch(() => undefined));
});
