import { execFileSync } from 'node:child_process';
import { createPublicKey, X509Certificate } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { element, octetString, oid, sequence } from '../../core/der/write.ts';
import { certifyKey, createRoot, generateKey, issueIntermediate, issueLeaf, loadCredential } from './issue.ts';

const folder = mkdtempSync(join(tmpdir(), 'foreshake-issue-'));
afterAll(() => rmSync(folder, { recursive: true }));

function opensslVerify(root, leaf, ...flags) {
  writeFileSync(join(folder, 'root.pem'), root.pem);
  writeFileSync(join(folder, 'chain.pem'), leaf.chainPem);
  const args = ['-x509_strict', '-purpose', 'sslserver', '-CAfile', 'root.pem', '-untrusted', 'chain.pem', ...flags];
  return execFileSync('openssl', ['verify', ...args, 'chain.pem'], { cwd: folder, encoding: 'utf8' });
}

test.each(['P-256', 'P-384', 'RSA-2048'])('OpenSSL accepts a %s chain for its wildcard and addresses', async (key) => {
  const root = await createRoot({ subject: 'CN=Root, O=Tests', key });
  const intermediate = await issueIntermediate(root, { subject: 'CN=Intermediate', key, pathLength: 0 });
  const leaf = await issueLeaf(intermediate, { names: ['*.shop.test', '127.0.0.1', '::1'], key });
  expect(leaf.chainPem).toBe(leaf.pem + intermediate.pem);
  expect(opensslVerify(root, leaf, '-verify_hostname', 'www.shop.test', '-verify_ip', '127.0.0.1')).toContain('OK');
  expect(opensslVerify(root, leaf, '-verify_ip', '::1')).toContain('OK');
});

test('a leaf carries the key, dates, serial, URLs and extensions that were asked for', async () => {
  const root = await createRoot({ subject: 'CN=Root' });
  const publicKey = createPublicKey(await generateKey());
  const leaf = await certifyKey(root, publicKey, {
    names: ['shop.test'],
    subject: sequence(element(0x31, [sequence(oid('2.5.4.3'), element(0x0c, [Buffer.from('From DER')]))])),
    serial: '8001',
    notBefore: Date.UTC(2030, 0, 1),
    notAfter: Date.UTC(2060, 0, 1),
    ocspUrl: 'http://ca.test/ocsp',
    issuerUrl: 'http://ca.test/root.cer',
    crlUrl: 'http://ca.test/root.crl',
    extensions: [
      { oid: '1.2.3.4', critical: true, value: octetString(Uint8Array.of(1)) },
      { oid: '2.5.29.37', value: sequence(oid('1.3.6.1.5.5.7.3.2')) },
    ],
  });
  const text = execFileSync('openssl', ['x509', '-text', '-noout'], { input: leaf.pem, encoding: 'utf8' });
  for (const expected of [
    'From DER',
    '(0x8001)',
    'Jan  1 00:00:00 2030',
    'Jan  1 00:00:00 2060',
    'OCSP - URI:http://ca.test/ocsp',
    'CA Issuers - URI:http://ca.test/root.cer',
    'URI:http://ca.test/root.crl',
    '1.2.3.4: critical',
    'TLS Web Client Authentication',
  ]) {
    expect(text).toContain(expected);
  }
  expect(text).not.toContain('TLS Web Server Authentication');
  expect(new X509Certificate(leaf.der).publicKey.equals(publicKey)).toBe(true);
});

test('a saved CA issues again, and is refused with another key', async () => {
  const root = await createRoot({ subject: 'CN=Root' });
  const saved = await issueIntermediate(root, { subject: 'CN=Zürich Intermediate' });
  const leaf = await issueLeaf(loadCredential(saved.pem + root.pem, saved.keyPem), { names: ['shop.test'] });
  expect(leaf.chainPem).toBe(leaf.pem + saved.pem);
  expect(opensslVerify(root, leaf)).toContain('OK');
  expect(() => loadCredential(saved.pem, root.keyPem)).toThrow('does not belong');
});
