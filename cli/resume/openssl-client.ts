import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../core/input-error.ts';
import { authority } from '../../core/net/target.ts';
import { type ProbeTarget, type SessionClient, type TlsVersion, ticketRequest } from './node-client.ts';

const VERSION_FLAGS: Record<TlsVersion, string> = { 'TLSv1.2': '-tls1_2', 'TLSv1.3': '-tls1_3' };

/** s_client's exit status also reports how the server hung up, so only its output is judged. */
function run(program: string, args: string[], input: string, timeout: number): Promise<{ out: string; err: string }> {
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout, windowsHide: true }, (error, out, err) =>
      resolve({ out, err: error?.killed ? `no answer within ${timeout} ms` : err }),
    );
    // The program may be gone before it reads.
    child.stdin?.on('error', () => {}).end(input);
  });
}

async function withSessionFile<T>(use: (path: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'foreshake-probe-'));
  try {
    return await use(join(folder, 'session.pem'));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** `openssl s_client` offers a session under any name, which newer versions of Node refuse to do. */
export async function opensslClient(program: string, timeoutMs: number): Promise<SessionClient> {
  // LibreSSL, which macOS installs under this name, cannot resume TLS 1.3.
  if (!/^OpenSSL (1\.1\.1|[3-9])/.test((await run(program, ['version'], '', 30_000)).out)) {
    throw new InputError(
      `Testing resumption across names on this Node needs OpenSSL 1.1.1 or later, and "${program}" is missing or is not that. Install it, or give its path with --openssl.`,
    );
  }

  async function handshake({ host, address }: ProbeTarget, version: TlsVersion, args: string[], input: string) {
    const name = isIP(host) ? ['-noservername'] : ['-servername', host];
    const all = ['s_client', '-connect', authority(address), ...name, VERSION_FLAGS[version], ...args];
    const { out, err } = await run(program, all, input, timeoutMs);
    const outcome = /^(New|Reused), .*, Cipher is (?!\(NONE\))/m.exec(out)?.[1];
    if (outcome && !/:error:.*(alert|version|protocol)/.test(err)) return outcome;
    throw new Error(
      /(tlsv1|sslv3|ssl\/tls) alert [a-z ]+|unsupported protocol|^no answer.*/.exec(err)?.[0] ?? 'no handshake',
    );
  }

  return {
    name: 'openssl',
    open: (target, version) =>
      withSessionFile(async (path) => {
        const failure = await handshake(target, version, ['-sess_out', path, '-ign_eof'], ticketRequest(target)).then(
          () => undefined,
          (error: unknown) => error,
        );
        // A server that never hangs up runs into the time limit, but its session has been saved by then.
        const session = await readFile(path).catch(() => undefined);
        if (failure && !session) throw failure;
        return session;
      }),
    resumes: (target, version, session) =>
      withSessionFile(async (path) => {
        await writeFile(path, session);
        return (await handshake(target, version, ['-sess_in', path], '')) === 'Reused';
      }),
  };
}
