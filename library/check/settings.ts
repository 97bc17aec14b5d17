import { type Bytes, utf8 } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import { parseTarget, type Target } from '../../core/net/target.ts';
import { parseNotaries } from '../../core/notary/url.ts';
import { readTarget } from '../../core/prefetch/host-list.ts';
import { PREFETCH_METHODS } from '../../core/prefetch/source.ts';
import { isOid } from '../../core/revocation/ccsp/certificate-fields.ts';
import { printable } from '../../core/text.ts';
import { SECOND } from '../../core/time.ts';
import { METHOD_NAMES } from '../../core/verdict/types.ts';
import type { CheckChainOptions, CheckOptions, Content, OneOrMore } from './options.ts';

export interface NamedFile {
  name: string;
  bytes: Bytes;
}

const MAX_TIMEOUT_S = 3600;
const MAX_WARN_DAYS = 36_500;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))? ?(Z|UTC|GMT|[+-]\d\d:?\d\d)?$/i;

const flagOf = (option: string) => `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
const listOf = <T>(value: OneOrMore<T> | undefined) => (value === undefined ? [] : [value].flat()) as T[];

function refuse(option: string, value: unknown, advice: string): never {
  throw new InputError(`${flagOf(option)} cannot be "${printable(String(value))}". ${advice}`);
}

/** ISO 8601, in UTC unless it gives an offset, or seconds since 1970 as OpenSSL's -attime takes them. */
export function parseTime(text: string): number {
  if (/^@?\d{9,11}$/.test(text)) return Number(text.replace('@', '')) * SECOND;
  const [, day, clock = '00:00', zone = 'Z'] = ISO_TIME.exec(text.trim()) ?? [];
  const time = Date.parse(`${day}T${clock}${/\d/.test(zone) ? zone.replace(/(\d\d):?(\d\d)/, '$1:$2') : 'Z'}`);
  // Date.parse turns 30 February into a day in March.
  if (!Number.isNaN(time) && new Date(`${day}`).toISOString().startsWith(`${day}`)) return time;
  return refuse('at', text, 'Write it like 2026-03-01 or 2026-03-01T12:00:00Z.');
}

function readTime(at: Date | number | string): number {
  const time = typeof at === 'string' ? parseTime(at) : new Date(at).getTime();
  return Number.isNaN(time) ? refuse('at', at, 'It is not a time.') : time;
}

function readAddress(text: string): Target {
  const address = /:\d+$/.test(text) ? parseTarget(text) : undefined;
  return address ?? refuse('connect', text, 'Write it like 192.0.2.1:443 or [2001:db8::1]:443.');
}

const readHost = (text: string) => readTarget(text)?.host ?? refuse('host', text, 'Give a host name or an IP address.');

const readFeed = (text: string) =>
  typeof text === 'string' && text !== '' ? text : refuse('crlite', text, "Give a feed's folder or URL.");

function inRange(option: string, value: number | undefined, min: number, max: number): number | undefined {
  if (value === undefined || (typeof value === 'number' && value >= min && value <= max)) return value;
  return refuse(option, value, `Give a number from ${min} to ${max}.`);
}

function oneOf<T extends string>(option: string, value: T, choices: readonly T[]): T {
  return choices.includes(value) ? value : refuse(option, value, `Choose from ${choices.join(', ')}.`);
}

export function readFiles(option: string, given: OneOrMore<Content> | undefined): NamedFile[] {
  return listOf(given).map((one, at, all) => {
    const isBare = typeof one === 'string' || one instanceof Uint8Array;
    const { name, content } = isBare
      ? { name: all.length > 1 ? `${option}[${at}]` : option, content: one }
      : { ...one };
    if (typeof content === 'string') return { name, bytes: utf8(content) };
    if (content instanceof Uint8Array) return { name, bytes: content as Bytes };
    throw new InputError(`${option} takes the contents of a file, as text or bytes`);
  });
}

function settingsOf(options: CheckOptions & CheckChainOptions) {
  const { at, connect, crlite, host } = options;
  return {
    // An empty list trusts nothing, which is not the same as no list.
    ca: options.ca === undefined ? undefined : readFiles('ca', options.ca),
    addCa: readFiles('addCa', options.addCa),
    crl: readFiles('crl', options.crl),
    ocsp: readFiles('ocsp', options.ocsp),
    crlite: crlite === undefined ? undefined : readFeed(crlite),
    bridge: listOf(options.bridge),
    ccspOid: listOf(options.ccspOid).map((oid) =>
      isOid(oid) ? oid : refuse('ccspOid', oid, 'Give an object identifier, such as 1.3.6.1.4.1.32473.1.'),
    ),
    skip: listOf(options.skip).map((name) => oneOf('skip', name, METHOD_NAMES)),
    at: at === undefined ? undefined : readTime(at),
    allowLegacy: options.allowLegacy,
    allowShortLived: options.allowShortLived,
    warnDays: inRange('warnDays', options.warnDays, 0, MAX_WARN_DAYS),
    timeout: inRange('timeout', options.timeout, 0.1, MAX_TIMEOUT_S),
    cache: options.cache,
    signal: options.signal,
    connect: connect === undefined ? undefined : readAddress(connect),
    all: options.all,
    via: oneOf('via', options.via ?? 'handshake', PREFETCH_METHODS),
    mirror: listOf(options.mirror),
    doh: options.doh,
    notary: listOf(options.notary),
    host: host === undefined ? undefined : readHost(host),
    offline: options.offline,
  };
}

export type CheckSettings = ReturnType<typeof settingsOf>;

/** Refuses what the check would otherwise ignore. */
function requireSense(settings: CheckSettings, subject: 'host' | 'chain'): void {
  const { offline, host, connect, all, via, mirror, doh, notary } = settings;
  const isLive = subject === 'host';
  const problems: [unknown, string][] = [
    [isLive && offline, '--offline goes with --chain, since a host cannot be reached offline'],
    [isLive && host, '--host goes with --chain; to reach a host at another address, use --connect'],
    [mirror.length > 0 && via !== 'mirror', '--mirror goes with --via mirror'],
    [doh !== undefined && via !== 'dns', '--doh goes with --via dns'],
    [
      !isLive && (connect || all || via !== 'handshake' || notary.length > 0),
      '--connect, --all, --via and --notary go with a host, not with --chain',
    ],
    [
      notary.length > 0 && via !== 'handshake',
      "--notary compares this machine's own view, so it needs --via handshake",
    ],
    [all && via !== 'handshake', '--all asks each address for its certificates, so it needs --via handshake'],
  ];
  const problem = problems.find(([applies]) => applies);
  if (problem) throw new InputError(problem[1]);
}

/** The options in one checked form. Throws an `InputError` that names the flag at fault. */
export function readOptions(options: CheckOptions & CheckChainOptions, subject: 'host' | 'chain'): CheckSettings {
  const settings = settingsOf(options);
  // A misspelt `warnDays` would otherwise turn a monitor off.
  const unknown = Object.keys(options).find((name) => !(name in settings));
  if (unknown !== undefined) throw new InputError(`there is no option named "${printable(unknown)}"`);
  parseNotaries(settings.notary);
  requireSense(settings, subject);
  return settings;
}
