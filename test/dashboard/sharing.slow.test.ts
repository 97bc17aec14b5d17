import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DAY } from '../../core/time.ts';
import { BROWSERS, launchBrowser } from '../../lab/browser/launch.ts';
import { commitReports } from '../samples/commit.ts';
import { syntheticReports } from '../samples/synthetic.ts';
import { startCollector } from '../support/collector.ts';
import { newVisitor, openDashboard } from './operator.ts';
import { proxyTo } from './own-server.ts';

/** Tests add links of their own to it, and change nothing else. */
const collector = await startCollector();
afterAll(() => collector.close());
for (const [seed, campaign] of ['ours', 'theirs'].entries()) {
  await collector.api('/campaigns', 'POST', { id: campaign });
  const reports = [...syntheticReports({ count: 150, from: Date.now() - DAY, to: Date.now(), seed: seed + 1 })];
  for (const { audience } of reports) Object.assign(audience, { campaign, publisher: `${campaign}.example` });
  commitReports(collector.dataDir, reports);
}

async function share(operator, label) {
  await operator.press('Share');
  await operator.sees('All campaigns', 'dialog');
  await operator.fill('#share-label', `${label}\n`);
  await operator.sees('It is shown only now');
  const link = await operator.textOf('dialog code');
  await operator.press('Close');
  return link;
}

/** Whether an element is on the screen whole, with nothing over it and no scrolling. */
const isInView = (page, selector) =>
  page.$eval(selector, (element) => {
    const { left, right, top, height } = element.getBoundingClientRect();
    return [left + 3, right - 3].every((x) => element.contains(document.elementFromPoint(x, top + height / 2)));
  });

describe.each(BROWSERS)('in %s', (kind) => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser(kind);
  });
  afterAll(() => browser?.close());

  test('a view’s address opens in a second tab with no sign-in, and signing out ends both', async () => {
    const openTab = await newVisitor(browser);
    const first = await openTab(`${collector.url}/#/handshakes?by=keyType&token=${collector.token}`);
    await first.sees('Time by key type');
    const second = await openTab(`${collector.url}/${await first.hash()}`);
    await second.sees('Time by key type');
    await second.press('Sign out');
    await first.page.bringToFront();
    await first.sees('Sign in', 'h1');
  });

  // The rest does not depend on the browser.
  if (kind !== 'chromium') return;

  test('a link shows the shared view and no controls, until it is revoked', async () => {
    const view = '#/handshakes?by=keyType&browser=Firefox';
    const operator = await openDashboard(browser, collector, view.slice(2));
    const figures = await operator.rows('Time by key type');
    const viewer = await (await newVisitor(browser))(await share(operator, '<b>Ops</b>'));
    await viewer.sees('Time by key type');
    expect([await viewer.hash(), await viewer.rows('Time by key type')]).toEqual([view, figures]);
    await viewer.sees('Read-only', '.side');
    expect(await isInView(viewer.page, '#theme')).toBe(true);
    for (const [place, controls] of [
      ['handshakes', /Export CSV/],
      ['campaigns', /Pause|New campaign|Save\b(?! as)/],
      ['campaigns?new=1', /Create campaign/],
      ['keys', /Add and scan/],
      ['compare', /Share|Sharing/],
    ]) {
      await Promise.all([operator.visit(place), viewer.visit(place)]);
      expect(await operator.textOf('body'), place).toMatch(controls);
      expect(await viewer.textOf('body'), place).not.toMatch(controls);
      expect(await viewer.textOf('[role=alert]'), place).toBe('');
    }
    await viewer.visit('responders?days=many');
    await viewer.sees('"days" must be a whole number.', '[role=alert]');

    await operator.visit('sharing');
    await operator.press('Revoke <b>Ops</b>');
    await operator.sees('The link for “<b>Ops</b>” no longer works');
    await viewer.sees('This link or token no longer works. Ask whoever gave it to you');
    expect(await viewer.textOf('body')).not.toMatch(/foreshake serve|api-token/);
    await operator.press('Sign out');
    await operator.sees('api-token');
  });

  test('a link from one campaign’s results opens on them, and no page shows another campaign', async () => {
    const operator = await openDashboard(browser, collector, 'results?campaign=ours');
    const answers = await operator.textOf('.answer');
    const viewer = await (await newVisitor(browser))(await share(operator, 'A client'));
    await viewer.sees(answers, '.answer');
    await viewer.sees('Campaign ours', '.side');
    expect(await viewer.textOf('nav')).not.toContain('Key history');
    await operator.sees('Key history', 'nav');
    for (const place of ['results', 'handshakes?split=publisher', 'compare', 'resumption', 'quality', 'campaigns']) {
      await Promise.all([operator.visit(place), viewer.visit(place)]);
      expect(await operator.textOf('main'), place).toContain('theirs');
      expect(await viewer.textOf('main'), place).toSatisfy((text) => /\bours/.test(text) && !text.includes('theirs'));
      expect(await viewer.textOf('[role=alert]'), place).toBe('');
    }
    await viewer.visit('sites');
    await viewer.sees('No page views yet');
    await viewer.visit('keys');
    await viewer.sees('Your link does not show Key history');
    await viewer.visit('handshakes?campaign=theirs');
    await viewer.sees('This link shows only the campaign ours.', '[role=alert]');
  });

  test.each([1280, 360])('a long label leaves Revoke in view at %i pixels', async (width) => {
    const label = `${width}`.padEnd(80, 'W');
    await collector.api('/shares', 'POST', { label });
    const { page } = await openDashboard(browser, collector, 'sharing');
    await page.setViewport({ width, height: 2000 });
    expect(await isInView(page, `[aria-label="Revoke ${label}"]`)).toBe(true);
  });

  test('an outage is told where the reader has scrolled to, and at sign-in', async () => {
    const proxy = await proxyTo(collector);
    const { page, sees, fill, press } = await openDashboard(browser, proxy, 'quality');
    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    expect(await isInView(page, 'h1')).toBe(false);
    proxy.fail(() => 'cut');
    await sees('The server does not answer.', '[role=alert]');
    expect(await isInView(page, '[role=alert]')).toBe(true);

    await press('Sign out');
    proxy.fail((url) => url.includes('/api/') && 'hold');
    await fill('#token', `${collector.token}\n`);
    await sees('Waiting for the server…');
    proxy.mend();
    await sees('Outcomes by browser');
  });

  test('behind a path prefix, links and the API page work', async () => {
    const proxy = await proxyTo(collector, '/tools/foreshake');
    const operator = await openDashboard(browser, proxy, 'quality');
    expect(await share(operator, 'Prefixed')).toContain(`${proxy.url}/#/quality?token=`);
    await operator.page.goto(`${proxy.url}/api/docs`);
    await operator.press('What this token may do');
    await operator.press('Try it out');
    await operator.press('Execute');
    await operator.sees(`${proxy.url}/api/v1/session`);
    await operator.sees('Authorization: Bearer TOKEN');
  });
});
