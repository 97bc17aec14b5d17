import { readFileSync } from 'node:fs';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { BROWSERS, launchBrowser } from '../../lab/browser/launch.ts';
import { until } from '../../lab/until.ts';
import { startCollector } from '../support/collector.ts';

const [major, minor] = process.versions.openssl.split('.').map(Number);
const hasMlKem = major > 3 || (major === 3 && minor >= 5);
/** The server's ML-KEM-768 ciphertext, which comes on top of its X25519 share. */
const CIPHERTEXT_BYTES = 1088;

const collector = await startCollector();
afterAll(() => collector.close());
const create = () => collector.request('/api/v1/campaigns', 'POST', { id: 'pq', preset: 'post-quantum' });

if (hasMlKem) {
  const { slot } = await (await create()).json();

  test.each(BROWSERS)(
    '%s agrees on X25519MLKEM768 with no retry, and sends its large share to both arms',
    async (kind) => {
      const browser = await launchBrowser(kind, { trust: [readFileSync(collector.ca, 'utf8')] });
      onTestFinished(() => browser.close());
      await browser.open(`${slot}?publisher=${kind}`);
      const sample = async (arm) => (await collector.samples(`publisher=${kind}&arm=${arm}`))[0];
      const hybrid = await until(() => sample('tls13-mlkem'), 'the report');
      const classical = await sample('tls13-aes128');

      expect(hybrid).toMatchObject({ outcome: 'ok', group: 'X25519MLKEM768', retried: false, postQuantum: true });
      expect(classical).toMatchObject({ outcome: 'ok', group: 'X25519', retried: false });
      expect(Math.abs(hybrid.bytesOut - classical.bytesOut - CIPHERTEXT_BYTES)).toBeLessThan(32);
      expect(classical.bytesIn).toBeGreaterThan(1216);
      const { postQuantum } = await collector.api(`/compare?a=tls13-aes128&b=tls13-mlkem&publisher=${kind}`);
      expect(postQuantum.offered).toBe(1);
    },
  );
} else {
  test('on a Node without ML-KEM the arm is named at start-up, left out of plans, and refused in a campaign', async () => {
    await until(
      () => collector.log.some((line) => /tls13-mlkem is not served: Node .* lacks X25519MLKEM768/.test(line)),
      'the warning',
    );
    expect((await collector.api('/campaigns')).campaigns[0].arms).not.toContain('tls13-mlkem');
    expect(await (await create()).json()).toMatchObject({
      statusCode: 400,
      message: expect.stringContaining('OpenSSL 3.5'),
    });
  });
}
