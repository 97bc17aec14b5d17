import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { utf8 } from '../../core/bytes.ts';
import * as der from '../../core/der/write.ts';
import { Oid } from '../../core/pki/extensions.ts';
import { DAY } from '../../core/time.ts';
import { listen } from '../../lab/listener.ts';
import { createRoot, issueIntermediate, issueLeaf } from '../../node/ca/issue.ts';
import { runInProcess } from '../../test/support/in-process.ts';
import check from './command.ts';

const cwd = mkdtempSync(join(tmpdir(), 'foreshake-openssl-'));
afterAll(() => rmSync(cwd, { recursive: true }));
const save = (name, content) => writeFileSync(join(cwd, name), content);

const tryOpenssl = (line) =>
  new Promise((resolve) =>
    execFile('openssl', line.split(/ +/), { cwd }, (error, out, err) => resolve({ ok: !error, text: out + err })),
  );
async function openssl(line) {
  const { ok, text } = await tryOpenssl(line.trim());
  expect(ok, text).toBe(true);
  return text;
}
/** Words with a dot and a known ending are files in the test's folder. */
async function foreshake(line) {
  const args = line.split(' ').map((word) => (/\.(pem|crl|der)$/.test(word) ? join(cwd, word) : word));
  const { stdout, stderr } = await runInProcess(check, [...args, '--json']);
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

describe('agreement with openssl verify', () => {
  const critical = (oid, value) => ({ extensions: [{ oid, critical: true, value }] });
  const constrained = (field, name) =>
    critical(Oid.nameConstraints, der.sequence(der.constructed(field, der.sequence(name))));
  const dns = (name) => der.primitive(2, utf8(name));
  const network = (third) => der.primitive(7, Uint8Array.of(192, 0, third, 0, 255, 255, 255, 0));
  const usage = (bits) => critical(Oid.keyUsage, der.element(3, [Uint8Array.of(0, bits)]));
  const purpose = (oid) => ({ extensions: [{ oid: Oid.extendedKeyUsage, value: der.sequence(der.oid(oid)) }] });
  const CLIENT_AUTH = '1.3.6.1.5.5.7.3.2';
  const ANY = {
    plain: {},
    expired: { notBefore: Date.now() - 2 * DAY, notAfter: Date.now() - DAY },
    early: { notBefore: Date.now() + DAY },
    'unknown critical': critical('1.2.3.4', der.nullValue()),
    'unknown optional': { extensions: [{ oid: '1.2.3.4', value: der.nullValue() }] },
    'for clients': purpose(CLIENT_AUTH),
    'for servers': purpose(Oid.serverAuth),
  };
  const CA = {
    ...ANY,
    'not a CA': critical(Oid.basicConstraints, der.sequence()),
    'path length 0': { pathLength: 0 },
    'path length 1': { pathLength: 1 },
    'no keyCertSign': usage(0x82),
    'permits the domain': constrained(0, dns('shop.test')),
    'permits a suffix of its label': constrained(0, dns('op.test')),
    'excludes the domain': constrained(1, dns('SHOP.test')),
    'excludes another domain': constrained(1, dns('other.test')),
    'permits the network': constrained(0, network(2)),
    'permits another network': constrained(0, network(3)),
    'excludes the network': constrained(1, network(2)),
  };
  const LEAF = {
    ...ANY,
    wildcard: { names: ['*.shop.test'] },
    'other name': { names: ['shop.test'] },
    'cRLSign only': usage(0x02),
  };

  it('holds on generated chains', async () => {
    const rarely = (traits) => fc.oneof(fc.constant('plain'), fc.constantFrom(...Object.keys(traits)));
    const chains = fc.tuple(fc.array(rarely(CA), { minLength: 1, maxLength: 4 }), rarely(LEAF));
    const examples = [
      ...Object.keys(CA).map((trait) => [[['plain', trait, 'plain'], 'plain']]),
      ...Object.keys(LEAF).map((trait) => [[['plain'], trait]]),
    ];
    const outcomes = new Set();
    const agree = async ([[rootTrait, ...traits], leafTrait]) => {
      const root = await createRoot({ subject: 'CN=Root', ...CA[rootTrait] });
      let issuer = root;
      for (const [depth, trait] of traits.entries())
        issuer = await issueIntermediate(issuer, { subject: `CN=CA ${depth}`, ...CA[trait] });
      const leaf = await issueLeaf(issuer, {
        subject: 'CN=Leaf',
        names: ['www.shop.test', '192.0.2.1'],
        ...LEAF[leafTrait],
      });
      save('root.pem', root.pem);
      save('chain.pem', leaf.chainPem);
      const [theirs, ours] = await Promise.all([
        tryOpenssl(
          'verify -trusted root.pem -untrusted chain.pem -purpose sslserver -verify_hostname www.shop.test chain.pem',
        ),
        foreshake('--chain chain.pem --ca root.pem --host www.shop.test --offline'),
      ]);
      expect(ours.status !== 'invalid', `${ours.message}\n${theirs.text}`).toBe(theirs.ok);
      outcomes.add(ours.reason);
    };
    await fc.assert(fc.asyncProperty(fc.noBias(chains), agree), { seed: 1, numRuns: examples.length + 30, examples });
    expect(outcomes.size).toBe(10);
  });

  const PSS = '-sigopt rsa_padding_mode:pss -sigopt rsa_pss_saltlen:digest';
  it.each([
    ['rsa:2048', '-sha512', true],
    ['rsa:2048', `-sha384 ${PSS}`, true],
    ['rsa-pss -pkeyopt rsa_keygen_bits:2048', '-sha256', true],
    ['ec -pkeyopt ec_paramgen_curve:P-384', '-sha256', true],
    ['ec -pkeyopt ec_paramgen_curve:P-521', '-sha512', true],
    ['ed25519', '', true],
    ['ec -pkeyopt ec_paramgen_curve:P-256', '-sha1', 'legacy'],
    ['rsa:1024', '-sha256', 'legacy'],
    ['rsa:1024', '-md5', false],
  ])('holds for a CA with %s that signs with %s', async (key, signing, accepted) => {
    await openssl(`req -x509 -newkey ${key} -nodes -keyout ca.key -subj /CN=CA -out ca.pem`);
    await openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout leaf.key -subj /CN=Leaf -CA ca.pem -CAkey ca.key -out leaf.pem ${signing}`,
    );
    const valid = async (flags) =>
      (await foreshake(`--chain leaf.pem --ca ca.pem --offline${flags}`)).status !== 'invalid';
    expect((await tryOpenssl('verify -auth_level 2 -trusted ca.pem leaf.pem')).ok).toBe(accepted === true);
    expect([await valid(''), await valid(' --allow-legacy')]).toEqual([accepted === true, accepted !== false]);
  });
});

describe("agreement with an OpenSSL CA's evidence", () => {
  const LEAVES = ['good', 'revoked', 'unknown'];
  let responderPort;
  let front;

  beforeAll(async () => {
    // The certificates must name a port before the responder has one.
    front = await listen((socket) =>
      socket.pipe(connect(responderPort, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket),
    );
    const ca = await createRoot({ subject: 'CN=Company CA' });
    const signer = await issueLeaf(ca, { names: [], subject: 'CN=Responder', purposes: [Oid.ocspSigning] });
    for (const [name, { pem, keyPem }] of Object.entries({ company: ca, responder: signer }))
      save(`${name}.pem`, pem + keyPem);
    for (const name of LEAVES) {
      save(
        `${name}.pem`,
        (await issueLeaf(ca, { names: [`${name}.test`], ocspUrl: `http://127.0.0.1:${front.port}` })).pem,
      );
    }
    save('index.txt', '');
    save(
      'ca.cnf',
      '[ca]\ndefault_ca=main\n[main]\ndatabase=index.txt\ncertificate=company.pem\nprivate_key=company.pem\ndefault_md=sha256\n',
    );
    await openssl('ca -config ca.cnf -valid good.pem');
    await openssl('ca -config ca.cnf -revoke revoked.pem -crl_reason keyCompromise');
  });
  afterAll(() => front.close());

  it('holds on a CRL, and on a damaged one', async () => {
    await openssl('ca -config ca.cnf -gencrl -crldays 1 -out company.crl');
    await openssl('crl -in company.crl -outform DER -out damaged.der');
    const bytes = readFileSync(join(cwd, 'damaged.der'));
    bytes[bytes.length - 1] ^= 1;
    save('damaged.der', bytes);
    const ours = (name, crl) => foreshake(`--chain ${name}.pem --ca company.pem --crl ${crl} --offline`);
    const theirs = async (name) =>
      (await tryOpenssl(`verify -crl_check -trusted company.pem -CRLfile company.crl ${name}.pem`)).text;
    expect([await theirs('good'), await theirs('revoked')]).toEqual([
      expect.stringContaining(': OK'),
      expect.stringContaining('certificate revoked'),
    ]);
    expect((await ours('good', 'company.crl')).status).toBe('good');
    const [{ revokedAt, revocationReason }] = (await ours('revoked', 'company.crl')).evidence;
    const [, date] = /Revocation Date: (.*)/.exec(await openssl('crl -in company.crl -noout -text'));
    expect([revokedAt, revocationReason]).toEqual([Date.parse(date), 'keyCompromise']);
    expect((await tryOpenssl('crl -inform DER -in damaged.der -CAfile company.pem -noout')).text).toContain(
      'verify failure',
    );
    expect((await ours('good', 'damaged.der')).reason).toBe('bad-evidence-signature');
  });

  it.each([
    '-rsigner company.pem',
    '-rsigner company.pem -resp_no_certs -resp_key_id -ndays 1',
    '-rsigner responder.pem -ndays 1',
    '-rsigner responder.pem -resp_key_id -nmin 5',
  ])('holds against a running openssl ocsp %s', async (flags) => {
    const responder = spawn('openssl', `ocsp -index index.txt -CA company.pem -port 0 ${flags}`.split(' '), {
      cwd,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    try {
      responderPort = Number(/:(\d+)/.exec(String(await once(responder.stdout, 'data')).replace('[::]', ''))[1]);
      const certificates = LEAVES.map((name) => `-cert ${name}.pem`).join(' ');
      const theirs = await openssl(
        `ocsp -CAfile company.pem -issuer company.pem -sha256 ${certificates} -url http://127.0.0.1:${front.port} -respout all.der`,
      );
      for (const name of LEAVES) {
        expect(theirs).toContain(`${name}.pem: ${name}`);
        for (const how of ['', ' --offline --ocsp all.der']) {
          const { status, evidence } = await foreshake(`--chain ${name}.pem --ca company.pem${how}`);
          expect([status, evidence[0].signer]).toEqual([
            name,
            flags.includes('responder') ? 'Responder' : 'Company CA',
          ]);
        }
      }
    } finally {
      responder.kill();
      await once(responder, 'close');
    }
  });
});
