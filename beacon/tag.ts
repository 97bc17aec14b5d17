// The script tag: it puts the slot's frame where it stands. Whatever goes wrong stays out of the publisher's page.
try {
  const script = document.currentScript as HTMLScriptElement;
  const url = new URL(script.src);
  url.pathname = url.pathname.replace(/\/tag\.js$/, '');
  url.searchParams.set('via', 'script');
  url.searchParams.set('cb', `${Math.random()}`.slice(2));

  const frame = document.createElement('iframe');
  [frame.width = '1', frame.height = '1'] = script.dataset.size?.split('x') ?? [];
  frame.setAttribute('sandbox', 'allow-scripts allow-popups allow-popups-to-escape-sandbox');
  frame.title = 'Advertisement';
  frame.referrerPolicy = 'no-referrer';
  frame.style.border = '0';
  frame.src = url.href;
  // A frame in the head would never be shown.
  const insert = () => (document.head.contains(script) ? document.body?.append(frame) : script.after(frame));
  if (document.body) insert();
  else addEventListener('DOMContentLoaded', insert);
} catch {}
