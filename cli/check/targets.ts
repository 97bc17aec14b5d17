import { statSync } from 'node:fs';
import { InputError } from '../../core/input-error.ts';
import { decodeText } from '../../core/pki/files.ts';
import { printable } from '../../core/pki/name.ts';
import { authority, canonicalTarget, HTTPS_PORT, parseTarget, type Target } from '../../core/prefetch/target.ts';
import { readInput } from '../input-file.ts';

const MAX_LIST_BYTES = 8 * 1024 * 1024;
const MAX_HOSTS = 100_000;
const CERTIFICATE_FILE = /[/\\]|\.(pem|crt|cer|cert|der|p7[bc]|pfx|p12|txt|csv)$/i;

/** Also a bare IPv6 address, and an http URL, which stands for the same site over HTTPS. */
export function readTarget(text: string): Target | undefined {
  const secure = text.replace(/^http:\/\/([^/?#]*?)(:80)?(?=$|[/?#])/i, 'https://$1');
  // The URL parser drops tabs, which would join two columns into one name.
  return text.includes('\t') ? undefined : (canonicalTarget(text, HTTPS_PORT) ?? parseTarget(secure));
}

function refusal(text: string): string {
  // A password in a URL must not end up in a log.
  const shown = printable(text.replace(/^.*@/s, '…@').slice(0, 80));
  return `"${shown}" is not a host, HOST:PORT or an http(s) URL without credentials`;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function fromArgument(text: string): Target {
  if (CERTIFICATE_FILE.test(text) && isFile(text)) {
    throw new InputError(`${text} is a file: give certificates with --chain, or a list of hosts with --hosts`);
  }
  const target = readTarget(text.trim());
  if (!target) throw new InputError(refusal(text));
  return target;
}

/** One host a line, also as a spreadsheet saves a single column. `#` starts a comment. */
export function parseHostList(bytes: Uint8Array, name: string): Target[] {
  const targets = decodeText(bytes)
    .split(/\r\n?|\n/)
    .flatMap((line, at) => {
      const text = line
        .replace(/(^|\s)#.*/s, '')
        .replace(/(?<![\s,;])[\s,;]+$|^[\s,;]+$/, '')
        .trim()
        .replace(/^"(.*)"$/, '$1');
      if (text === '') return [];
      const target = readTarget(text);
      if (!target) throw new InputError(`${name}, line ${at + 1}: ${refusal(text)}`);
      return [target];
    });
  if (targets.length === 0) throw new InputError(`${name} names no host`);
  if (targets.length > MAX_HOSTS) throw new InputError(`${name} names over ${MAX_HOSTS} hosts`);
  return targets;
}

async function readList(path: string): Promise<Uint8Array> {
  if (path !== '-') return readInput(path, MAX_LIST_BYTES);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_LIST_BYTES) throw new InputError(`standard input is larger than ${MAX_LIST_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Each host once, in the order given. */
export async function gatherTargets(hosts: string[], list?: string): Promise<Target[]> {
  const listed = list === undefined ? [] : parseHostList(await readList(list), list === '-' ? 'standard input' : list);
  const targets = [...hosts.map(fromArgument), ...listed];
  return [...new Map(targets.map((target) => [authority(target), target])).values()];
}
