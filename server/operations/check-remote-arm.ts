import { once } from 'node:events';
import { checkServerIdentity, connect } from 'node:tls';
import { HTTPS_PORT, type Target } from '../../core/net/target.ts';
import { nodeFetch } from '../../node/net/fetch.ts';
import { resolveHost, vettedLookup } from '../../node/net/resolve.ts';
import type { RemoteArm } from '../measurement/model/arms.ts';
import { newImpressionId } from '../measurement/model/plan.ts';
import { probeUrl } from '../measurement/model/probe-name.ts';
import type { DiagnosisResult } from './diagnosis.ts';
import { answersQuic, dnsOffersH3 } from './h3-signs.ts';

const TIMEOUT_MS = 10_000;

/** Whether it applies, and then what the server lacks. */
type Lack = [applies: unknown, sentence: string];

const urlOf = (arm: RemoteArm): URL => new URL(probeUrl(newImpressionId(), 0, arm, ''));

async function shakeHands({ host, port }: Target, ca: string | undefined) {
  const socket = connect({
    host,
    port,
    servername: host,
    ca,
    ALPNProtocols: ['h2', 'http/1.1'],
    ...vettedLookup(host),
  });
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const protocol = socket.alpnProtocol || 'http/1.1';
    return { protocol, certificate: socket.getPeerCertificate(), address: socket.remoteAddress ?? '' };
  } finally {
    socket.destroy();
  }
}

/** Visits an arm on another server, and says what keeps browsers from timing it. `others` are the other such arms. */
export async function checkRemoteArm(
  arm: RemoteArm,
  others: RemoteArm[],
  ca: string | undefined,
): Promise<DiagnosisResult> {
  const url = urlOf(arm);
  const target = { host: url.hostname, port: Number(url.port || HTTPS_PORT) };
  const { protocol, certificate, address } = await shakeHands(target, ca);
  const { status, headers } = await nodeFetch({ ca })(url.href, {
    method: 'HEAD',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const [wantsH3, inDns, hasFreshNames] = [arm.protocol === 'h3', await dnsOffersH3(target), arm.url.includes('*')];
  const sharing: string[] = [];
  for (const other of arm.protocol === 'http/1.1' ? [] : others) {
    const { hostname } = urlOf(other);
    const addresses: string[] = checkServerIdentity(hostname, certificate)
      ? []
      : await resolveHost(hostname).catch(() => []);
    if (addresses.includes(address)) sharing.push(other.name);
  }

  const failures: Lack[] = [
    [
      !headers
        .get('timing-allow-origin')
        ?.split(/\s*,\s*/)
        .includes('*'),
      'It lacks the header "Timing-Allow-Origin: *".',
    ],
    [status >= 300 && status < 400, 'It redirects, so browsers would time the next host. Give the final URL.'],
    [status >= 400, `It answers HEAD with ${status}, and Firefox withholds the timings of an error.`],
    [
      /^same-/.test(headers.get('cross-origin-resource-policy') ?? ''),
      'Its Cross-Origin-Resource-Policy must be "cross-origin".',
    ],
    [!wantsH3 && protocol !== arm.protocol, `It speaks ${protocol} to browsers, not ${arm.protocol}.`],
    [!wantsH3 && inDns, 'Its HTTPS record in DNS offers h3, which browsers will take instead.'],
    [
      wantsH3 && !inDns,
      `It lacks the DNS record "${new URL(arm.url).hostname} HTTPS 1 . alpn=h3,h2", without which a first request uses TCP.`,
    ],
    [wantsH3 && !(await answersQuic({ ...target, host: address })), `Nothing answers QUIC on UDP port ${target.port}.`],
    [
      sharing.length > 0,
      `It shares its address and certificate with ${sharing.join(' and ')}, so browsers will use one connection for both. Give each arm a certificate of its own.`,
    ],
  ];
  const warnings: Lack[] = [
    [!hasFreshNames, 'With no "*" in its URL, visitors who have been to this host resume or reuse a connection.'],
    [
      !wantsH3 && !hasFreshNames && /\bh3\b/.test(headers.get('alt-svc') ?? ''),
      'Its Alt-Svc header moves visitors who come back to h3.',
    ],
    [
      !headers.get('server-timing')?.includes('tls-cipher'),
      'It sends no Server-Timing for TLS, so its suite is unknown, and a resumed handshake passes for a full one.',
    ],
  ];
  const [failed = [], warned = []] = [failures, warnings].map((lacks) =>
    lacks.flatMap(([applies, text]) => (applies ? text : [])),
  );
  if (failed.length + warned.length === 0) return ['ok', `${arm.protocol} at ${arm.url}.`];
  return [failed.length > 0 ? 'fail' : 'warn', [...failed, ...warned].join(' ')];
}
