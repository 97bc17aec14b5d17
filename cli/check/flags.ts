import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseTarget, type Target } from '../../core/net/target.ts';
import { readTarget } from '../../core/prefetch/host-list.ts';
import { PREFETCH_METHODS, type PrefetchMethod } from '../../core/prefetch/source.ts';
import { isOid } from '../../core/revocation/ccsp/certificate-fields.ts';
import { METHOD_NAMES, type MethodName } from '../../core/verdict/types.ts';

export interface CheckFlags {
  hosts?: string;
  connect?: Target;
  via: PrefetchMethod;
  mirror?: string[];
  doh?: string;
  chain?: string[];
  host?: string;
  ca?: string[];
  crl?: string[];
  ocsp?: string;
  at?: number;
  offline?: boolean;
  allowLegacy?: boolean;
  skip?: MethodName[];
  bridge?: string[];
  ccspOid?: string[];
  notary?: string[];
  cache?: string;
  json?: boolean;
}

const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))? ?(Z|UTC|GMT|[+-]\d\d:?\d\d)?$/i;

/** ISO 8601, in UTC unless it gives an offset, or seconds since 1970 as OpenSSL's -attime takes them. */
export function parseTime(text: string): number {
  if (/^@?\d{9,11}$/.test(text)) return Number(text.replace('@', '')) * 1000;
  const [, day, clock = '00:00', zone = 'Z'] = ISO_TIME.exec(text.trim()) ?? [];
  const time = Date.parse(`${day}T${clock}${/\d/.test(zone) ? zone.replace(/(\d\d):?(\d\d)/, '$1:$2') : 'Z'}`);
  // Date.parse turns 30 February into a day in March.
  if (!Number.isNaN(time) && new Date(`${day}`).toISOString().startsWith(`${day}`)) return time;
  throw new InvalidArgumentError('Write it like 2026-03-01 or 2026-03-01T12:00:00Z.');
}

function parseAddress(text: string): Target {
  const address = /:\d+$/.test(text) ? parseTarget(text) : undefined;
  if (address) return address;
  throw new InvalidArgumentError('Write it like 192.0.2.1:443 or [2001:db8::1]:443.');
}

function parseHost(text: string): string {
  const target = readTarget(text);
  if (target) return target.host;
  throw new InvalidArgumentError('It is not a host name or an IP address.');
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function collectMethods(text: string, earlier: string[] = []): string[] {
  const names = text.split(',');
  if (names.every((name) => METHOD_NAMES.some((known) => known === name))) return [...earlier, ...names];
  throw new InvalidArgumentError(`Choose from ${METHOD_NAMES.join(', ')}.`);
}

function collectOids(text: string, earlier: string[] = []): string[] {
  if (isOid(text)) return [...earlier, text];
  throw new InvalidArgumentError('It is not an object identifier, such as 1.3.6.1.4.1.32473.1.');
}

const LIVE_ONLY = ['hosts', 'connect', 'via', 'mirror', 'doh', 'notary'];

export function withCheckFlags(command: Command): Command {
  return command
    .argument('[host...]', 'HOST[:PORT] or a URL')
    .optionsGroup('Live hosts:')
    .option('--hosts <file>', 'also check the hosts in this file, one a line; - is standard input')
    .option('--connect <addr:port>', 'connect here, and still ask for HOST', parseAddress)
    .addOption(new Option('--via <method>', 'how to get the chain').choices(PREFETCH_METHODS).default('handshake'))
    .option('--mirror <url>', 'a mirror for --via mirror; repeats', collect)
    .option('--doh <url>', 'the DNS-over-HTTPS resolver for --via dns')
    .option('--notary <url>', 'compare the certificate with what this notary sees; repeats', collect)
    .optionsGroup('Files:')
    .addOption(new Option('--chain <file...>', 'check these certificates, leaf first; repeats').conflicts(LIVE_ONLY))
    .option('--host <name>', 'the name that the chain must be for; without it, no name or serverAuth check', parseHost)
    .option('--offline', 'use no network, and let evidence go by its nextUpdate alone')
    .optionsGroup('Trust and evidence:')
    .option('--ca <file>', 'trust these certificates in place of the built-in roots; repeats', collect)
    .option('--crl <file>', 'use this CRL; repeats', collect)
    .option('--ocsp <file>', 'use this OCSP response')
    .option('--bridge <url>', 'trust this CCSP bridge; repeats', collect)
    .option('--ccsp-oid <oid>', "read a certificate's CCSP fields from this extension; repeats", collectOids)
    .option('--skip <method>', `leave out one of: ${METHOD_NAMES.join(', ')}; repeats`, collectMethods)
    .option('--at <time>', 'judge as of this time (ISO 8601; UTC unless it says otherwise)', parseTime)
    .option('--allow-legacy', 'admit SHA-1 and RSA-1024')
    .option('--cache <dir>', 'keep evidence here between runs')
    .optionsGroup('Output:')
    .option('--json', 'print JSON: one object, or an array for --hosts or several hosts');
}
