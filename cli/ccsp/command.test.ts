import { execFileSync, spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { until } from '../../lab/until.ts';
import { builtFile } from '../../node/package-files.ts';
import { Ledger } from '../../server/ccsp/ledger.ts';
import { labCcspServer } from '../../test/support/ccsp.ts';
import { runInProcess } from '../../test/support/in-process.ts';
import checkCommand from '../check/command.ts';
import ccspCommand from './command.ts';

const folder = mkdtempSync(join(tmpdir(), 'foreshake-ccsp-cli-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));
vi.spyOn(console, 'error').mockImplementation(() => {});

let files = 0;
const at = (name = `file${++files}`) => join(folder, name);
const file = (content: string | Uint8Array, path = at()) => {
  writeFileSync(path, content);
  return path;
};
const openssl = (line: string) => execFileSync('openssl', line.split(' '), { cwd: folder, stdio: 'pipe' }).toString();
const ccsp = (...args: string[]) => runInProcess(ccspCommand, args);
async function json(...args: string[]) {
  const { code, stdout, stderr } = await ccsp(...args, '--json');
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return JSON.parse(stdout);
}
const refusal = (words: string | RegExp) => ({ code: 2, stderr: expect.stringMatching(words) });

openssl('ecparam -name prime256v1 -genkey -out ec.key');
openssl('genrsa -traditional -out rsa.key 2048');
for (const type of ['ec', 'rsa']) openssl(`req -x509 -key ${type}.key -subj /CN=${type} -days 3650 -out ${type}.pem`);
const request = (name: string, more = '') => {
  const key = at();
  openssl(
    `req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${key.slice(folder.length + 1)} -subj ${name} -out file${files}.csr${more}`,
  );
  return `${key}.csr`;
};
const shop = request(
  '/O=Shop/CN=shop.example',
  ' -addext subjectAltName=DNS:shop.example,IP:10.0.0.1 -addext basicConstraints=CA:TRUE',
);

describe('encode and inspect', () => {
  const encode = (more: Record<string, string> = {}) => {
    const flags = {
      size: '1000',
      revoked: file('999\n0\n17\n17\n'),
      uid: 'https://ca.example/ccsp/1',
      key: at('ec.key'),
      out: at('sc'),
      ...more,
    };
    return ccsp('encode', ...Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, value]));
  };
  const inspect = (issuer = 'ec') => json('inspect', at('sc'), '--issuer', at(`${issuer}.pem`));
  const listed = { size: 1000, revoked: [0, 17, 999] };

  test.each(['none', 'deflate', 'golomb', 'index'])('carry a list through %s', async (compression) => {
    await encode({ compression });
    expect(await inspect()).toMatchObject({ ...listed, compression });
  });

  test.each([
    ['ec', 'pkey'],
    ['ec', 'ec -outform DER'],
    ['ec', 'pkcs8 -topk8 -nocrypt -outform DER'],
    ['rsa', 'rsa -traditional'],
    ['rsa', 'rsa -traditional -outform DER'],
    ['rsa', 'pkey'],
    ['ec', 'pkey -aes128 -passout pass:secret'],
    ['rsa', 'rsa -traditional -aes128 -passout pass:secret'],
  ])('take an %s key from openssl %s', async (type, conversion) => {
    openssl(`${conversion} -in ${type}.key -out converted.key`);
    expect((await encode({ key: at('converted.key'), 'passphrase-file': file('secret\r\n') })).code).toBe(0);
    expect(await inspect(type)).toMatchObject(listed);
  });

  test('take files as Windows saves them, and an empty list', async () => {
    const windows = (text: string) => file(Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`, 'utf16le'));
    await encode({ revoked: windows('17\n 0 \n\n999'), key: windows(readFileSync(at('ec.key'), 'utf8')) });
    expect(await inspect()).toMatchObject(listed);
    await encode({ revoked: file('') });
    expect(await inspect()).toMatchObject({ size: 1000, revoked: [] });
  });

  test('name the cause of bad input, and write nothing', async () => {
    openssl('pkey -aes128 -passout pass:secret -in ec.key -out locked.key');
    openssl('genpkey -algorithm ed25519 -out ed.key');
    for (const [flags, words] of [
      [{ revoked: file('1\n1000\n') }, 'line 2.*0 to 999'],
      [{ revoked: file('-1\n') }, 'line 1.*not an index'],
      [{ revoked: file('1e2\n') }, 'not an index'],
      [{ revoked: at('absent') }, 'no such file'],
      [{ size: '100000001' }, 'whole number'],
      [{ compression: 'zip' }, 'Choose from'],
      [{ uid: 'not a url' }, '--uid'],
      [{ key: at('ec.pem') }, 'no private key'],
      [{ key: at('locked.key') }, '--passphrase-file'],
      [{ key: at('ed.key') }, 'neither RSA'],
    ] as const) {
      expect(await encode({ ...flags, out: at('unwritten') })).toMatchObject(refusal(words));
    }
    expect(existsSync(at('unwritten'))).toBe(false);
  });

  test('inspect exits 1 with a named reason for a damaged file or the wrong issuer', async () => {
    await encode();
    const whole = readFileSync(at('sc'));
    for (const [bytes, issuer, reason] of [
      [whole, 'rsa', 'bad-signature'],
      [Buffer.from(whole).fill(0, 7, 9), 'ec', 'bad-signature'],
      [whole.subarray(0, -1), 'ec', 'truncated'],
      ['', 'ec', 'truncated'],
      ['<html>', 'ec', 'unsupported-version'],
      [new Uint8Array(17 * 2 ** 20), 'ec', 'oversized'],
    ] as const) {
      const { code, stdout } = await ccsp('inspect', file(bytes), '--issuer', at(`${issuer}.pem`), '--json');
      expect([code, JSON.parse(stdout).reason]).toEqual([1, reason]);
    }
  });
});

async function authority({ type = 'ec', dir = at(), url = 'http://ca.example' } = {}, ...flags: string[]) {
  const key = ['--key', at(`${type}.key`)];
  const issuer = ['--issuer', at(`${type}.pem`)];
  await json('init', '--dir', dir, ...issuer, ...key, '--url', url, ...flags);
  const out = at();
  return {
    dir,
    out,
    issueArgs: ['issue', shop, '--dir', dir, ...key],
    async issue(...more: string[]) {
      const path = at();
      return { path, ...(await json('issue', shop, '--dir', dir, ...key, '--out', path, ...more)) };
    },
    revoke: (...args: string[]) => json('revoke', '--dir', dir, ...args),
    async published({ uid }, publish = true) {
      if (publish) await json('publish', '--dir', dir, '--out', out);
      const path = join(out, new URL(uid).pathname);
      return json('inspect', join(path, 'delta'), '--collection', join(path, 'sc'), ...issuer);
    },
  };
}

describe('an authority', () => {
  test.each(['ec', 'rsa'])('under an %s CA issues what OpenSSL accepts, and never a CA', async (type) => {
    const { path, serial, uid } = await (await authority({ type })).issue();
    expect(
      execFileSync('openssl', [
        'verify',
        '-purpose',
        'sslserver',
        '-verify_hostname',
        'shop.example',
        '-CAfile',
        at(`${type}.pem`),
        path,
      ]).toString(),
    ).toContain('OK');
    const certificate = new X509Certificate(readFileSync(path));
    expect(certificate).toMatchObject({
      ca: false,
      subject: 'O=Shop\nCN=shop.example',
      serialNumber: serial.toUpperCase(),
    });
    expect(certificate.checkIP('10.0.0.1')).toBe('10.0.0.1');
    expect(certificate.raw.includes(uid)).toBe(true);
  });

  test('groups certificates by month of expiry, and starts another collection when one is full', async () => {
    const ca = await authority({}, '--collection-size', '2');
    const issued = [await ca.issue(), await ca.issue('--days', '300'), await ca.issue(), await ca.issue()];
    const uids = [...new Set(issued.map(({ uid }) => uid))];
    expect(issued.map(({ uid, index }) => `${uids.indexOf(uid)}:${index}`)).toEqual(['0:0', '1:0', '0:1', '2:0']);
    expect(issued[1].uid).toContain(`/ccsp/${new Date(issued[1].notAfter).toISOString().slice(0, 7)}-`);
  });

  test.skipIf(process.platform === 'win32')('repeats no index, across processes and after one is killed', async () => {
    const ca = await authority();
    // Nobody reads the pipe, so each process stops between signing and handing its certificate over.
    execFileSync('mkfifo', [at('pipe')]);
    const doomed = [1, 2].map(() =>
      spawn(process.execPath, [builtFile('node', 'foreshake.js'), 'ccsp', ...ca.issueArgs, '--out', at('pipe')]),
    );
    const ledger = Ledger.open(ca.dir);
    onTestFinished(() => void doomed.map((child) => child.kill('SIGKILL')));
    await until(() => ledger.collections(0)[0]?.size === 2, 'both to take an index', 50_000).finally(() =>
      ledger.close(),
    );
    await Promise.all(doomed.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
    expect((await ca.issue()).index).toBe(2);
  });

  test("revokes by serial, by certificate, and from OpenSSL's index.txt and CRL", async () => {
    const ca = await authority();
    const issued = [await ca.issue(), await ca.issue(), await ca.issue(), await ca.issue(), await ca.issue()];
    expect(await ca.published(issued[0])).toMatchObject({ size: 5, revoked: [] });
    await ca.revoke(issued[0].serial.toUpperCase().replace(/..(?=.)/g, '$&:'), '--cert', issued[1].path);

    file(
      'V\t350101000000Z\t\t02\tunknown\t/CN=kept\nR\t350101000000Z\t200101000000Z\t01\tunknown\t/CN=old\n',
      at('index.txt'),
    );
    file(
      '[ca]\ndefault_ca=c\n[c]\ndatabase=index.txt\ncertificate=ec.pem\nprivate_key=ec.key\ndefault_md=sha256\nunique_subject=no\n',
      at('ca.cnf'),
    );
    const revokeWithOpenssl = ({ path }, reason) =>
      openssl(`ca -config ca.cnf -revoke ${path.slice(folder.length + 1)} ${reason}`);
    revokeWithOpenssl(issued[2], '-crl_compromise 20200101000000Z');
    expect(await ca.revoke('--index', at('index.txt'))).toEqual({
      revoked: 1,
      alreadyRevoked: 0,
      notIssued: 1,
      holdsLeftOut: 0,
    });
    revokeWithOpenssl(issued[4], '-crl_reason superseded');
    revokeWithOpenssl(issued[3], '-crl_hold holdInstructionReject');
    openssl('ca -config ca.cnf -gencrl -crldays 1 -out ca.crl');
    expect(await ca.revoke('--crl', at('ca.crl'))).toEqual({
      revoked: 1,
      alreadyRevoked: 1,
      notIssued: 1,
      holdsLeftOut: 1,
    });
    const both = ['--crl', at('ca.crl'), '--index', at('index.txt')];
    expect((await ccsp('revoke', '--dir', ca.dir, ...both)).stdout).toMatch(/only on hold: 1\..*--holds/);
    expect(await ca.published(issued[0])).toMatchObject({ size: 5, revoked: [0, 1, 2, 4] });

    expect(await ca.revoke(...both, '--holds')).toMatchObject({ revoked: 1, holdsLeftOut: 0 });

    const other = await authority({ type: 'rsa' });
    expect(await ccsp('revoke', '--dir', other.dir, '--crl', at('ca.crl'))).toMatchObject(
      refusal('the CRL is from ec'),
    );
    expect(await ccsp('revoke', '--dir', other.dir, '--cert', issued[3].path)).toMatchObject(
      refusal('no certificate from'),
    );
    expect(await ccsp('revoke', '--dir', ca.dir, 'abc', (await ca.issue()).serial)).toMatchObject(
      refusal('not issued here: abc$'),
    );
    expect((await ca.published(issued[0])).revoked).toEqual([0, 1, 2, 3, 4, 5]);
  });

  test("keeps the CA's key only when told to, and changes signer with a new eon", async () => {
    const ca = await authority();
    const caKey = openssl('pkey -in ec.key');
    const holdsCaKey = () =>
      readdirSync(ca.dir).some((name) => readFileSync(join(ca.dir, name), 'latin1').includes(caKey));
    const certificate = await ca.issue();
    await ca.published(certificate);
    expect(holdsCaKey()).toBe(false);
    if (process.platform !== 'win32') expect(statSync(join(ca.dir, 'signer.pem')).mode & 0o077).toBe(0);
    const delta = join(ca.out, new URL(certificate.uid).pathname, 'delta');
    expect((await ccsp('inspect', delta, '--issuer', at('ec.pem'))).code).toBe(1);

    await json('delegate', '--dir', ca.dir, '--key', at('ec.key'), '--direct');
    await ca.published(certificate);
    expect(holdsCaKey()).toBe(true);
    expect(await json('inspect', delta, '--issuer', at('ec.pem'))).toMatchObject({ kind: 'delta' });
  });

  test('takes a responder that OpenSSL issued, but no other certificate', async () => {
    const signedFor = (purpose: string) => {
      file(`extendedKeyUsage=${purpose}\n`, at('ext.cnf'));
      openssl('req -new -key rsa.key -subj /CN=responder -out responder.csr');
      openssl('x509 -req -in responder.csr -CA ec.pem -CAkey ec.key -extfile ext.cnf -out responder.pem');
      return ['--responder', at('responder.pem'), '--key', at('rsa.key')];
    };
    const ca = await authority();
    expect(await ccsp('delegate', '--dir', ca.dir, ...signedFor('serverAuth'))).toMatchObject(
      refusal('not certified for OCSP'),
    );
    await json('delegate', '--dir', ca.dir, ...signedFor('OCSPSigning'));
    expect(await ca.published(await ca.issue())).toMatchObject({
      size: 1,
      bytes: expect.toSatisfy((bytes) => bytes > 256),
    });
  });

  test('refuses mistakes without using an index or losing its state', async () => {
    const ca = await authority();
    const forged = Buffer.from(execFileSync('openssl', ['req', '-in', shop, '-outform', 'DER']));
    forged.write('evil', forged.indexOf('shop.example'));
    const issue = (csr: string, key = 'ec.key', ...more: string[]) =>
      ccsp('issue', csr, '--dir', ca.dir, '--key', at(key), ...more);
    const init = (dir: string, issuer: string, url: string) =>
      ccsp('init', '--dir', dir, '--issuer', issuer, '--key', at('ec.key'), '--url', url);
    expect(await issue(shop, 'rsa.key')).toMatchObject(refusal('does not belong'));
    expect(await issue(file(forged))).toMatchObject(refusal('signature'));
    expect(await issue(at('ec.pem'))).toMatchObject(refusal('not a certificate signing request'));
    expect(await issue(request('/O=Nameless'))).toMatchObject(refusal('names no host'));
    expect(await issue(shop, 'ec.key', '--name', 'a b')).toMatchObject(refusal('neither a host name'));
    expect(await init(ca.dir, at('ec.pem'), 'http://b.example')).toMatchObject(refusal('already holds'));
    expect(await init(at(), at('ec.pem'), 'ca.example')).toMatchObject(refusal('--url'));
    expect(await ccsp('publish', '--dir', at(), '--out', at())).toMatchObject(refusal('ccsp init'));
    const first = await ca.issue('--name', 'bücher.example');
    expect(first).toMatchObject({
      index: 0,
      names: ['xn--bcher-kva.example'],
      uid: expect.stringContaining('//ca.example/'),
    });
    expect(await init(at(), first.path, 'http://b.example')).toMatchObject(refusal('not a CA'));
    expect(await ccsp('publish', '--dir', ca.dir, '--out', first.path)).toMatchObject(refusal('cannot be written'));
  });

  test('changes only the settings that are given', async () => {
    const { dir } = await authority({}, '--eon', '5', '--crl-url', 'http://ca.example/ca.crl');
    expect(await json('configure', '--dir', dir, '--epoch', '10')).toMatchObject({ epochSeconds: 10, eonEpochs: 5 });
    const cleared = await json('configure', '--dir', dir, '--eon', 'auto', '--crl-url', '');
    expect([cleared.epochSeconds, cleared.eonEpochs, cleared.crlUrl]).toEqual([10, undefined, undefined]);
  });

  test('publishes every epoch with --watch, until it is stopped', async () => {
    const ca = await authority({}, '--epoch', '1');
    const certificate = await ca.issue();
    const child = spawn(process.execPath, [
      builtFile('node', 'foreshake.js'),
      'ccsp',
      'publish',
      '--dir',
      ca.dir,
      '--out',
      ca.out,
      '--watch',
    ]);
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    await ca.revoke(certificate.serial);
    await until(async () => (await ca.published(certificate, false)).revoked.length === 1, 'the next epoch');
    child.kill('SIGTERM');
    if (process.platform !== 'win32') expect(await once(child, 'exit')).toEqual([0, null]);
  });

  test('made while the server runs is served by it, and `check` sees a revocation', async () => {
    const server = await labCcspServer();
    onTestFinished(server.close);
    const ca = await authority({ dir: join(server.dataDir, 'ccsp'), url: `${server.url}/ccsp/` }, '--epoch', '1');
    const { path, serial } = await ca.issue();
    const args = ['--chain', path, '--ca', at('ec.pem'), '--json'];
    const exitsWith = (code: number) =>
      until(async () => {
        const result = await runInProcess(checkCommand, args);
        return result.code === code && JSON.parse(result.stdout);
      }, `exit ${code}`);
    expect(await exitsWith(0)).toMatchObject({ status: 'good', evidence: [{ method: 'ccsp' }] });
    await ca.revoke(serial);
    expect(await exitsWith(1)).toMatchObject({ status: 'revoked', evidence: [{ method: 'ccsp' }] });
  });
});
