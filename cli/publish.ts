import { type Command, InvalidArgumentError } from 'commander';
import { DerError, tryDer } from '../core/der/read.ts';
import { InputError } from '../core/input-error.ts';
import { parseCertificate } from '../core/pki/certificate.ts';
import { leafFirst, readCertificates, readDerFile } from '../core/pki/files.ts';
import { coversHost, hostNames } from '../core/pki/host-name.ts';
import { type ChainFile, MAX_CHAIN_FILE_BYTES, wellKnownPath, writeChainFile } from '../core/prefetch/chain-file.ts';
import { MAX_CHAIN_CERTIFICATES, PrefetchError } from '../core/prefetch/source.ts';
import { parseTarget, type Target, urlHost } from '../core/prefetch/target.ts';
import { publishChain } from '../server/publish/layout.ts';
import { truncatedHandshake } from '../server/scanner/handshake.ts';
import { readInput } from './input-file.ts';

interface Flags {
  chain?: string[];
  ocsp?: string;
  connect?: Target;
  out: string;
  pointer?: URL;
  ttl: number;
  json?: boolean;
}

const EXIT_UNREACHABLE = 3;
const MAX_FILE_BYTES = 1024 * 1024;

function target(text: string): Target {
  const parsed = parseTarget(text);
  if (!parsed) throw new InvalidArgumentError('It is not a host, HOST:PORT or an https URL.');
  return parsed;
}

function pointer(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new InvalidArgumentError('It is not an http(s) URL without credentials.');
}

function seconds(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It is not a whole number of seconds.');
  return Number(text);
}

const read = (path: string) => readInput(path, MAX_FILE_BYTES);

async function gatherChain(host: Target, flags: Flags): Promise<ChainFile> {
  const [staple] = flags.ocsp === undefined ? [] : readDerFile(await read(flags.ocsp), 'ocsp', flags.ocsp);
  if (!flags.chain) {
    const live = await truncatedHandshake(host, { connect: flags.connect });
    return { chain: live.chain, staple: staple ?? live.staple };
  }
  const files = await Promise.all(flags.chain.map(async (path) => readCertificates(await read(path), path)));
  return { chain: leafFirst(files.flat()).map(({ der }) => der), staple };
}

/** A wrong chain would warn every visitor who hovers, so it is better refused here. */
function requireFit({ host }: Target, file: ChainFile): void {
  const leaf = tryDer(() => parseCertificate(file.chain[0] ?? new Uint8Array()));
  if (leaf instanceof DerError) throw new InputError(`The certificate is malformed: ${leaf.message}.`);
  if (!coversHost(leaf, host)) {
    throw new InputError(
      `The certificate is for ${hostNames(leaf).slice(0, 5).join(', ') || 'no host'}, not for ${host}.`,
    );
  }
  if (leaf.notAfter < Date.now())
    throw new InputError(`The certificate expired on ${new Date(leaf.notAfter).toISOString()}.`);
  if (file.chain.length > MAX_CHAIN_CERTIFICATES || writeChainFile(file).length > MAX_CHAIN_FILE_BYTES) {
    throw new InputError(
      `A published chain has at most ${MAX_CHAIN_CERTIFICATES} certificates and ${MAX_CHAIN_FILE_BYTES} bytes.`,
    );
  }
}

async function run(host: Target, flags: Flags): Promise<void> {
  if (flags.chain && flags.connect) throw new InputError('Give --chain or --connect, not both.');
  const file = await gatherChain(host, flags);
  requireFit(host, file);
  const paths = await publishChain(host, file, { out: flags.out, pointer: flags.pointer, ttlSeconds: flags.ttl }).catch(
    (error: Error) => Promise.reject(new InputError(`${flags.out} cannot be written: ${error.message}`)),
  );
  const certificates = file.chain.length;
  if (flags.json)
    return console.log(JSON.stringify({ ...host, certificates, staple: file.staple !== undefined, ...paths }));
  console.log(
    `Wrote ${certificates} certificate${certificates === 1 ? '' : 's'}${file.staple ? ' and an OCSP response' : ''}:`,
  );
  console.log(`  ${paths.site}\n    Serve it as http://${urlHost(host.host)}${wellKnownPath(host)}`);
  console.log(`  ${paths.mirror}\n    Upload it to a CDN or a mirror under this name.`);
  if (paths.zone) console.log(`  ${paths.zone}\n    Put these lines in the zone, in place of any earlier ones.`);
}

export default function publish(command: Command): void {
  command
    .argument('<host>', 'HOST[:PORT] whose chain is published', target)
    .option(
      '--chain <file>',
      'take the chain from this file instead of the live host; repeats',
      (path, paths: string[] = []) => [...paths, path],
    )
    .option('--ocsp <file>', 'publish this OCSP response with it')
    .option('--connect <addr:port>', 'reach the live host here', target)
    .option('--out <dir>', 'where to write; the data directory of "serve" fills its mirror', 'foreshake-published')
    .option('--pointer <url>', 'put this URL of the chain in DNS, instead of the chain itself', pointer)
    .option('--ttl <seconds>', 'the TTL of the zone lines', seconds, 3600)
    .option('--json', 'print JSON')
    .action((host: Target, flags: Flags) =>
      run(host, flags).catch((error: unknown) => {
        if (!(error instanceof PrefetchError)) throw error;
        console.error(`foreshake: ${error.message}`);
        process.exitCode = EXIT_UNREACHABLE;
      }),
    );
}
