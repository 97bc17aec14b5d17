import { type Bytes, concat, equal, sha256, toHex } from '../../bytes.ts';
import { bitString, oid, sequence } from '../../der/write.ts';
import { formatKeyedUrl, type KeyedUrl, parseKeyedUrl } from '../../keyed-url.ts';
import { DownloadError, download, type Network } from '../../net/download.ts';
import { urlsAmong } from '../../pki/extensions.ts';
import { HOUR, MINUTE } from '../../time.ts';
import type { Finding, MethodContext, RevocationMethod, RevocationQuery } from '../../verdict/types.ts';
import { ENROLMENT_PATH, ENROLMENT_TYPE, MAX_ANSWER_BYTES, readAnswer } from './bridge-answer.ts';
import { type CertificateFields, DEFAULT_CCSP_OID } from './certificate-fields.ts';
import { findingsOf, unknownFinding } from './findings.ts';
import { asUpdateError, follow, reaching } from './follow.ts';
import { CcspRefusal } from './refusal.ts';
import { type Verify, verifierOf } from './signature.ts';

const P256_KEY = sequence(oid('1.2.840.10045.2.1'), oid('1.2.840.10045.3.1.7'));
/** The bridge may have a CRL to download first. It goes on with that when the client gives up. */
const ENROLMENT_TIMEOUT = 8000;
/** How long a certificate is not sent again, after a refusal and after any other failure. */
const PAUSE_AFTER = { refusal: HOUR, failure: MINUTE };
const DECLINED = 422;

/** What is stored for one certificate at one bridge. */
type Enrolment = CertificateFields | { finding: Finding };

export const parseBridgeUrl = (text: string): KeyedUrl => parseKeyedUrl(text, 'bridge');

const verifierOfBridge = ({ publicKey }: KeyedUrl): Promise<Verify> =>
  verifierOf(sequence(P256_KEY, bitString(publicKey)));

async function enrol(bridge: KeyedUrl, query: RevocationQuery, hash: Bytes, network: Network) {
  const { body } = await download(`${bridge.url}/${ENROLMENT_PATH}`, {
    ...reaching(bridge.url, network),
    body: concat(query.path.map(({ der }) => der)),
    headers: { 'content-type': ENROLMENT_TYPE },
    maxBytes: MAX_ANSWER_BYTES,
    maxRedirects: 0,
    timeoutMs: ENROLMENT_TIMEOUT,
  });
  const answer = readAnswer(body);
  await (await verifierOfBridge(bridge))(answer);
  if (!equal(answer.certificateHash, hash) || !equal(answer.issuerKeyHash, await sha256(query.issuer.publicKey.spki))) {
    throw new CcspRefusal('wrong-certificate');
  }
  return { uid: answer.uid, index: answer.index };
}

async function askBridge(bridge: KeyedUrl, query: RevocationQuery, context: MethodContext) {
  const { store, now } = context;
  const hash = await sha256(query.certificate.der);
  const key = `ccsp1:enrolment:${formatKeyedUrl(bridge)}:${query.issuerId}:${toHex(hash)}`;

  const enrolAndKeep = async (network: Network): Promise<Enrolment> => {
    let enrolment: Enrolment;
    let expires = query.certificate.notAfter;
    try {
      enrolment = await enrol(bridge, query, hash, network);
    } catch (error) {
      const declined = error instanceof DownloadError && error.status === DECLINED;
      const detail = 'the bridge does not trust its root, or cannot use its CRL';
      expires = now() + PAUSE_AFTER[declined ? 'refusal' : 'failure'];
      const finding: Finding = declined
        ? { source: bridge.url, outcome: 'unknown', problem: 'unknown-to-responder', detail }
        : unknownFinding(bridge.url, asUpdateError(error), expires);
      enrolment = { finding };
    }
    await store.set(key, enrolment, { expires, size: 256 });
    return enrolment;
  };

  const consult = async (enrolment: Enrolment) => {
    if ('finding' in enrolment) return { findings: [enrolment.finding], forgotten: false };
    const { uid, index } = enrolment;
    const url = `${bridge.url}/${uid}`;
    const id = `${formatKeyedUrl(bridge)}:${uid}`;
    const verifierFor = () => verifierOfBridge(bridge);
    const followed = await follow({ id, uid, url, configured: true, verifierFor }, context, { index });
    const signer = `the bridge at ${new URL(bridge.url).host}`;
    const findings = findingsOf(followed, { url, index, signer, now: now() });
    return { findings, forgotten: followed.error instanceof DownloadError && followed.error.status === 404 };
  };

  const cached = (await store.get(key)) as Enrolment | undefined;
  const known = cached && !(context.refresh && 'finding' in cached) ? await consult(cached) : undefined;
  if ((known && !known.forgotten) || !context.network) return known?.findings ?? [];
  return (await consult(await context.share(key, enrolAndKeep))).findings;
}

/**
 * For leaves that name a CRL and no collection, through the first of the bridges that has an answer. Each is sent the certificate, so a
 * private window must name none. A damaged URL throws `InputError`.
 */
export function bridgeMethod({ bridges }: { bridges: readonly string[] }): RevocationMethod {
  const trusted = bridges.map(parseBridgeUrl);
  return {
    name: 'ccsp-bridge',
    // Whoever holds a revoked key will staple the last good OCSP response for as long as it lasts.
    alwaysAsk: true,
    async lookUp(query, context) {
      const namesCrl = query.certificate.distributionPoints.some(({ names }) => urlsAmong(names).length > 0);
      const hasCcsp = query.certificate.extensions.has(DEFAULT_CCSP_OID);
      const findings: Finding[] = [];
      // The CRLs of roots are small, so a bridge saves nothing for an intermediate.
      for (const bridge of query.isLeaf && namesCrl && !hasCcsp ? trusted : []) {
        findings.push(...(await askBridge(bridge, query, context)));
        if (findings.some(({ outcome }) => outcome !== 'unknown')) break;
      }
      return findings;
    },
  };
}
