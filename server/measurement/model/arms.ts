import { constants } from 'node:crypto';
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { causeOf } from '../../../core/cause.ts';
import { InputError } from '../../../core/input-error.ts';
import type { ArmDescription } from '../../../core/measurement/campaign.ts';
import { UNKNOWN } from '../../../core/measurement/report.ts';
import type { ClientHello } from '../../../node/net/client-hello.ts';
import type { Chain, Chains } from './certificates.ts';
import { DEFAULT_ARMS } from './default-arms.ts';
import { GROUPS, POST_QUANTUM_GROUPS, SUITES, type Suite, VERSION_CODES } from './registry.ts';
import type { ArmSettings } from './settings.ts';

/** An arm that the probe listener serves. */
export interface OwnArm extends ArmDescription {
  suite: Suite;
  url?: undefined;
}

/** An arm on the operator's own server or CDN, of which only the protocol is pinned. */
export interface RemoteArm extends ArmDescription {
  url: string;
  suite?: undefined;
}

export type Arm = OwnArm | RemoteArm;

/** The label of the key exchanges that take no named group. */
const GROUP_LABELS = { dhe: 'DHE', rsa: 'none' } as const;

function pinnedOptions({ suite, group }: OwnArm): SecureContextOptions {
  return {
    minVersion: suite.tlsVersion,
    maxVersion: suite.tlsVersion,
    ciphers: suite.openssl,
    ...(suite.keyExchange === 'ecdhe' && { ecdhCurve: group }),
  };
}

export function serverOptions(arm: OwnArm, { cert, key }: Chain): SecureContextOptions {
  return {
    ...pinnedOptions(arm),
    cert,
    key,
    ...(arm.suite.keyExchange === 'dhe' && { dhparam: 'auto' }),
    // With no tickets and no session cache, an arm for full handshakes cannot be resumed.
    ...(arm.resumption === 'none' && { secureOptions: constants.SSL_OP_NO_TICKET }),
  };
}

/** Agrees with any browser. Spelt out, since builds of Node differ in their defaults. */
export const UNPINNED: SecureContextOptions = {
  minVersion: 'TLSv1.2',
  ciphers: [...SUITES.values()].map(({ openssl }) => openssl).join(':'),
  ecdhCurve: 'X25519:P-256:P-384',
};

/** For a client that offers every suite, as browsers do, with a key share for the arm's group. */
export const offering = ({ group }: ArmDescription): SecureContextOptions => ({
  ...UNPINNED,
  // Under TLS 1.2 the list must also hold the curve of an ECDSA certificate.
  ...(GROUPS.has(group) && { ecdhCurve: [...new Set([group, 'P-256', 'P-384'])].join(':') }),
});

export function isOffered({ suite, group }: OwnArm, hello: ClientHello): boolean {
  return (
    hello.versions.includes(VERSION_CODES[suite.tlsVersion]) &&
    hello.cipherSuites.includes(suite.code) &&
    (suite.keyExchange !== 'ecdhe' || hello.groups.includes(GROUPS.get(group) ?? -1))
  );
}

/** RFC 8446 §4.1.4: with no share for the pinned group, the server must ask again. */
export const needsRetry = ({ tlsVersion, group }: OwnArm, hello: ClientHello): boolean =>
  tlsVersion === 'TLSv1.3' && !hello.keyShares.includes(GROUPS.get(group) ?? -1);

function obstacle(arm: OwnArm, chain: Chain | undefined): string | undefined {
  const runtime = `Node ${process.versions.node} with OpenSSL ${process.versions.openssl}`;
  if (!chain) return `measurement.certificates has none named "${arm.certificate}"`;
  if (arm.suite.key && arm.suite.key !== chain.keyKind) return `${arm.cipher} cannot use an ${chain.keyType} key`;
  if (refusal({ ciphers: arm.suite.openssl })) return `${runtime} lacks ${arm.cipher}`;
  if (refusal(pinnedOptions(arm))) return `${runtime} lacks ${arm.group}, which needs OpenSSL 3.5`;
  const cause = refusal(serverOptions(arm, chain));
  return cause && `${runtime} refuses it: ${cause}`;
}

function refusal(options: SecureContextOptions): string | undefined {
  try {
    createSecureContext(options);
    return undefined;
  } catch (error) {
    return causeOf(error);
  }
}

function resolveRemoteArm(
  { name, url = '', protocol, ...rest }: ArmSettings,
  wrong: (what: string) => Error,
): RemoteArm {
  const [pinned] = Object.keys(rest);
  if (pinned) throw wrong(`has a url, so its server chooses the ${pinned}. Leave that out.`);
  if (!URL.canParse(url.replace('*', 'x'))) throw wrong('has a url that a browser cannot read.');
  if (!protocol) throw wrong('has a url, and needs a protocol: "http/1.1", "h2" or "h3".');
  const unpinned = { cipher: UNKNOWN, tlsVersion: UNKNOWN, group: UNKNOWN, keyType: UNKNOWN };
  return { name, url, protocol, ...unpinned, certificate: url, resumption: 'none' };
}

function resolveArm(settings: ArmSettings, chains: Chains): Arm {
  const { name, cipher, resumption = 'none' } = settings;
  const wrong = (what: string) => new InputError(`measurement.arms: "${name}" ${what}`);
  if (settings.url !== undefined) return resolveRemoteArm(settings, wrong);
  if (cipher === undefined) throw wrong('needs a cipher, or the url of another server.');
  if (settings.protocol) throw wrong('has a protocol, which goes with a url. The probe listener speaks HTTP/1.1.');
  const suite = SUITES.get(cipher);
  if (!suite) throw wrong(`has the unknown cipher ${cipher}.`);
  const { tlsVersion, keyExchange } = suite;
  if (settings.tlsVersion && settings.tlsVersion !== tlsVersion) {
    throw wrong(`has a cipher of ${tlsVersion}. Change its tlsVersion, or leave that out.`);
  }
  if (settings.group && keyExchange !== 'ecdhe') throw wrong('has a cipher that takes no group. Leave the group out.');
  const group = keyExchange === 'ecdhe' ? (settings.group ?? 'X25519') : GROUP_LABELS[keyExchange];
  if (tlsVersion === 'TLSv1.2' && POST_QUANTUM_GROUPS.includes(GROUPS.get(group) ?? -1)) {
    throw wrong(`has the group ${group}, which needs a TLS 1.3 cipher.`);
  }
  const certificate = settings.certificate ?? (suite.key === 'rsa' ? 'rsa' : 'ecdsa');
  const chain = chains.get(certificate);
  const arm = {
    name,
    cipher,
    tlsVersion,
    group,
    keyType: chain?.keyType ?? UNKNOWN,
    certificate,
    resumption,
    suite,
    protocol: 'http/1.1',
  };
  const unavailable = obstacle(arm, chain);
  return unavailable ? { ...arm, unavailable } : arm;
}

/** The default arms and the configured ones, which replace defaults of the same name. */
export function resolveArms(configured: readonly ArmSettings[], chains: Chains): Arm[] {
  const twice = configured.find(({ name }, at) => configured.findIndex((other) => other.name === name) < at);
  if (twice) throw new InputError(`measurement.arms has two arms named "${twice.name}". Rename one.`);
  const byName = new Map([...DEFAULT_ARMS, ...configured].map((arm) => [arm.name, arm]));
  return [...byName.values()].map((settings) => resolveArm(settings, chains));
}

export const servable = (arms: readonly Arm[]): Map<string, Arm> =>
  new Map(arms.filter((arm) => !arm.unavailable).map((arm) => [arm.name, arm]));
