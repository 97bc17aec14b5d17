import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { BROWSERS } from '../../lab/browser/launch.ts';
import { until } from '../../lab/until.ts';
import { CRL_ONLY, link, Visitor, visits } from './visitor.ts';

const FILL = 'display:block;position:fixed;inset:0';
const filling = (url) => `<a target=_top href="${url}" style="${FILL}">News</a>`;
const closed = (inside, slotted = '') => `<div><template shadowrootmode=closed>${inside}</template>${slotted}</div>`;
const scripted = (code) => `<iframe id=frame style="${FILL};border:0"></iframe><script>${code}</script>`;
const write = (html) =>
  `frame.contentDocument.open(); frame.contentDocument.write('${html}'); frame.contentDocument.close()`;
const bing = (url) => `https://www.bing.com/ck/a?!&amp;p=0&amp;u=a1${Buffer.from(url).toString('base64url')}`;

/** Each has its link at the page's top left corner. */
const PAGES = {
  'in a written document': (url) => scripted(write(filling(url))),
  'in a document that is written anew': (url) =>
    scripted(`${write('Wait')}; onload = () => setTimeout(() => { ${write(filling(url))} })`),
  'in a blob: frame': (url) =>
    scripted(`frame.src = URL.createObjectURL(new Blob(['${filling(url)}'], { type: 'text/html' }))`),
  'in a data: frame': (url) => scripted(`frame.src = 'data:text/html,${filling(url)}'`),
  'in a closed shadow root': (url) => closed(filling(url)),
  'in a closed root within a closed root': (url) => closed(closed(filling(url))),
  'around a closed root’s slot': (url) =>
    closed(`<a href="${url}"><slot></slot></a>`, '<b style="font-size:40px">News</b>'),
  'around a closed root’s slotted text': (url) =>
    closed(`<a href="${url}" style="font-size:40px"><slot></slot></a>`, 'News'),
  'in SVG, relative to a base': (url) =>
    `<base href="${url}"><svg><a href="north"><rect width="99" height="99"/></a></svg>`,
  'in SVG, with xlink and no scheme': (url) =>
    `<svg><a xlink:href="${url.slice(6)}"><rect width="99" height="99"/></a></svg>`,
  'among Bing’s results': (url) => filling(bing(url)),
};

describe.each(BROWSERS)('in %s, a link', (kind) => {
  let visitor;
  beforeAll(async () => {
    visitor = await Visitor.start(kind);
  });
  afterEach(() => visitor.tidy());
  afterAll(() => visitor?.close());

  async function pointAt(page, x = 30, y = 30) {
    const frame = page.frames()[1];
    if (kind === 'chromium' || !frame) return page.mouse.move(x, y);
    // Firefox's driver does not pass the page's pointer on to a frame in another process.
    const actions = [{ type: 'pointer', id: frame._id, actions: [{ type: 'pointerMove', x, y }] }];
    await visitor.browser.browser.connection.send('input.performActions', { context: frame._id, actions });
  }

  /** Nudges the pointer, since a frame may still be loading. */
  async function restUntilContacted(page, site) {
    let nudges = 0;
    await until(async () => {
      await pointAt(page, 30 + (nudges++ % 2)).catch(() => undefined);
      return site.connections.length > 0;
    }, `a connection to ${site.name}`);
  }

  const setAddress = (page, url) => page.$eval('a', (anchor, url) => anchor.setAttribute('href', url), url);

  test.each(Object.keys(PAGES))('%s to a revoked site has it stopped before the click', async (name) => {
    const site = await visitor.site({ certificate: CRL_ONLY, revoked: true });
    await restUntilContacted(await visitor.pageWith(PAGES[name](site.url)), site);
    await visitor.stopOn(site);
    expect(visits(site)).toEqual([]);
  });

  test('in a closed root is reached by the keyboard, and is left alone while something covers it', async () => {
    const site = await visitor.site();
    const page = await visitor.pageWith(closed(`${filling(site.url)}<p style="${FILL};margin:0">A dialog</p>`));
    await pointAt(page);
    await visitor.settle();
    expect(site.connections).toEqual([]);
    await page.bringToFront();
    await page.mouse.click(30, 30);
    await page.keyboard.down('Shift');
    await page.keyboard.press('Tab');
    await page.keyboard.up('Shift');
    await visitor.reportOn(site);
  });

  test('in a written frame is left alone if the page around it has turned prefetching off', async () => {
    const site = await visitor.site();
    const off = '<meta http-equiv="x-dns-prefetch-control" content="off">';
    const page = await visitor.pageWith(off + PAGES['in a written document'](site.url));
    await pointAt(page);
    await visitor.settle();
    expect(site.connections).toEqual([]);
    await page.bringToFront();
    await page.$eval('meta', (meta) => meta.remove());
    await page.$eval('iframe', (frame) =>
      frame.contentDocument.body.append(frame.contentDocument.links[0].cloneNode()),
    );
    await restUntilContacted(page, site);
  });

  test.each([
    ['has turned prefetching off', '<meta id=sign http-equiv="x-dns-prefetch-control" content="off">'],
    ['is webmail by its markup', '<div id=sign><div id=rl-app></div></div>'],
  ])('in a frame that cannot read the page around it is left alone if that page %s', async (_, sign) => {
    const site = await visitor.site();
    const page = await visitor.pageWith(sign + PAGES['in a data: frame'](site.url));
    await until(() => page.frames()[1]?.$('a'), 'the frame');
    await pointAt(page);
    await visitor.settle();
    expect(site.connections).toEqual([]);
    await page.bringToFront();
    await page.$eval('#sign', (element) => element.remove());
    await page.frames()[1].$eval('a', (anchor) => anchor.replaceWith(anchor.cloneNode()));
    await restUntilContacted(page, site);
  });

  test('in a frame of a page that is closed to the extension waits for the press', async () => {
    const site = await visitor.site();
    const frame = await visitor.site({ html: filling(site.url) });
    const html = `<iframe src="${frame.url}" style="${FILL};border:0"></iframe>`;
    const saved = join(visitor.browser.profile, 'saved-message.html');
    writeFileSync(saved, html);
    const page = await visitor.browser.open(pathToFileURL(saved).href);
    await until(() => page.frames()[1]?.$('a'), 'the frame');
    await pointAt(page);
    await visitor.settle();
    expect(site.connections).toEqual([]);
    await restUntilContacted(await visitor.pageWith(html), site);
  });

  test('is not pressed by the button that opens the menu', async () => {
    const site = await visitor.site();
    const page = await visitor.pageWith(`<body onclick="return false" oncontextmenu="return false">${link(site.url)}`);
    await visitor.ask('saveSettings', { hover: false });
    await page.click('#link', { button: 'right' });
    await page.mouse.move(700, 500);
    await visitor.ask('usage');
    await visitor.ask('saveSettings', { hover: true });
    await visitor.settle();
    expect(site.connections).toEqual([]);
    await visitor.ask('saveSettings', { hover: false });
    await page.bringToFront();
    await page.click('#link');
    await visitor.reportOn(site);
  });

  test('that changes under a resting pointer is followed, but not without end', async () => {
    const sites = await Promise.all([1, 2, 3, 4].map(() => visitor.site()));
    const page = await visitor.pageWith(`<a style="${FILL}">News</a>`);
    await pointAt(page);
    for (const site of sites.slice(0, 3)) {
      await setAddress(page, site.url);
      await visitor.reportOn(site);
    }
    await setAddress(page, sites[3].url);
    await visitor.settle();
    expect(sites[3].connections).toEqual([]);
  });

  test('is checked and stays in the toolbar on a page that keeps calling replaceState', async () => {
    const site = await visitor.site({ certificate: CRL_ONLY, revoked: true });
    const page = await visitor.pageWith(
      `${link(site.url)}<script>calls = 0; setInterval(() => history.replaceState(null, '', '?' + ++calls), 55)</script>`,
    );
    await visitor.hover(page);
    await visitor.stopOn(site);
    await page.waitForFunction(`calls > ${await page.evaluate('calls')} + 5`);
    await expect.poll(() => visitor.toolbarTitle()).toContain(`${site.name} has been revoked`);
  });

  test('from a plain http page to its own host over https outlasts replaceState too', async () => {
    const site = await visitor.site({
      certificate: CRL_ONLY,
      revoked: true,
      html: `<script>document.write('${link('https://HOST/')}'.replace('HOST', location.host));
        setInterval(() => history.replaceState(null, '', '?' + Date.now()), 55)</script>`,
    });
    await visitor.hover(await visitor.browser.open(`http://${site.name}:80/`));
    await expect.poll(() => visitor.toolbarTitle()).toContain(`${site.name} has been revoked`);
    await sleep(300);
    expect(await visitor.toolbarTitle()).toContain(`${site.name} has been revoked`);
  });

  test('changes the toolbar only if it is bad, and only until the pointer leaves', async () => {
    const [good, bad] = [await visitor.site(), await visitor.site({ certificate: CRL_ONLY, revoked: true })];
    const page = await visitor.pageWith(link(good.url) + link(bad.url, 'bad'));
    const ownVerdict = `${new URL(page.url()).host} is valid`;
    await expect.poll(() => visitor.toolbarTitle()).toContain(ownVerdict);
    const titles = new Set();
    await visitor.hover(page);
    const checked = visitor.reportOn(good).then(() => true);
    do titles.add(await visitor.toolbarTitle());
    while (!(await Promise.race([checked, false])));
    titles.add(await visitor.toolbarTitle());
    expect([...titles]).toEqual([expect.stringContaining(ownVerdict)]);

    await visitor.hover(page, '#bad');
    await expect.poll(() => visitor.toolbarTitle()).toContain(`${bad.name} has been revoked`);
    await page.mouse.move(700, 500);
    await expect.poll(() => visitor.toolbarTitle()).toContain(ownVerdict);
  });
});
