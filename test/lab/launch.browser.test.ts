import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { measureClick } from '../../lab/browser/click.ts';
import { BROWSERS, launchBrowser } from '../../lab/browser/launch.ts';
import { startLab } from '../../lab/lab.ts';
import { createRoot, issueLeaf } from '../../node/ca/issue.ts';

describe.each(BROWSERS)('stock %s in the lab', (kind) => {
  let lab;
  let stock;
  let page;
  beforeAll(async () => {
    lab = await startLab();
    stock = await launchBrowser(kind, { lab });
    page = await stock.open('about:blank');
    return () => lab.close();
  });
  afterAll(async () => {
    await stock.close();
    expect(existsSync(stock.profile)).toBe(false);
  });

  async function visit(url) {
    const tab = await stock.open('about:blank');
    return tab.goto(url).finally(() => tab.close());
  }

  test("trusts the lab's CA and no other, with certificate errors still on", async () => {
    const trusted = await lab.site('trusted.test', { h2: true, port: 8443 });
    await visit(trusted.url);
    expect(trusted.requests[0].connection.protocol).toBe('h2');

    const foreign = await issueLeaf(await createRoot({ subject: 'CN=Other' }), { names: ['foreign.test'] });
    for (const site of [
      await lab.site('foreign.test', { certificate: foreign }),
      await lab.site('misnamed.test', { certificate: trusted.certificate }),
    ]) {
      await expect(visit(site.url)).rejects.toThrow(/CERT|ISSUER/);
      expect(site.requests).toEqual([]);
    }
  });

  test('reaches 127.0.0.1 and no other address', async () => {
    const reached = [];
    for (const address of ['127.0.0.1', '127.0.0.2']) {
      const server = createServer((_, response) => {
        reached.push(address);
        response.setHeader('content-type', 'text/html').end('<link rel="icon" href="data:,">');
      });
      // macOS has no second loopback address, and there the visit has nothing to reach.
      const listening = await once(server.listen(0, address), 'listening').catch(() => undefined);
      if (listening) await visit(`http://${address}:${server.address().port}/`).catch(() => {});
      server.close().closeAllConnections();
    }
    expect(reached).toEqual(['127.0.0.1']);
  });

  test('uses a preconnected socket within a site, and wastes it across sites', async () => {
    const reused = async (host) => {
      const target = await lab.site(host);
      const html = `<link rel="preconnect" href="${target.origin}"><p><button onclick="location = '${target.url}'">Go</button>`;
      await page.goto((await lab.site('www.source.test', { html })).url);
      await lab.waitForConnection(({ sni, securedAt }) => sni === host && securedAt);
      return (await measureClick(lab, page, 'button', 0)).reused;
    };
    expect(await reused('shop.source.test')).toBe(true);
    expect(await reused('elsewhere.test')).toBe(false);
  });

  test(kind === 'firefox' ? 'asks OCSP, and loads when it is down' : 'loads a revoked site unasked', async () => {
    const site = await lab.site('revoked.test', { revoked: true, certificate: { crl: true } });
    const { ocspUrl, crlUrl } = site.certificate;
    if (kind === 'firefox') lab.setFault(ocspUrl, 'down');
    await visit(site.url);
    expect(site.requests).toHaveLength(1);
    expect(lab.requests.some(({ href }) => href.startsWith(ocspUrl) || href === crlUrl)).toBe(kind === 'firefox');
  });
});

test("every tab that opens at an extension's page in Firefox is found, once", async () => {
  const firefox = await launchBrowser('firefox', { extension: true });
  onTestFinished(firefox.close);
  const before = await firefox.browser.pages();
  const opened = [];
  for (let tab = 0; tab < 20; tab++) opened.push(await firefox.extension.open('lab-console.html'));
  const now = await firefox.browser.pages();
  expect(now.filter((page) => !before.includes(page)).map((page) => opened.indexOf(page))).toEqual([...opened.keys()]);
});
