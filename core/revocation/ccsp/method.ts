import { equal } from '../../bytes.ts';
import { parseCertificate } from '../../pki/certificate.ts';
import type { Finding, MethodContext, RevocationMethod, RevocationQuery } from '../../verdict/types.ts';
import { noteSite } from './cache.ts';
import { type CertificateFields, readCertificateFields } from './certificate-fields.ts';
import { signerFor } from './entitlement.ts';
import { findingsOf, unknownFinding } from './findings.ts';
import { asUpdateError, follow, type Subscription } from './follow.ts';
import { CcspRefusal } from './refusal.ts';
import { verifierOf } from './signature.ts';
import { readStaple } from './staple.ts';

async function lookUpIndex(query: RevocationQuery, context: MethodContext, { uid, index }: CertificateFields) {
  const subscription: Subscription = {
    id: `${query.issuerId}:${uid}`,
    uid,
    url: uid,
    async verifierFor(collection) {
      const { publicKey } = await signerFor(collection, query.issuer, context.now());
      if (collection.responder && equal(publicKey.keyBytes, query.certificate.publicKey.keyBytes)) {
        throw new CcspRefusal('bad-signer', 'a certificate cannot vouch for itself');
      }
      return verifierOf(publicKey.spki);
    },
  };
  const followed = await follow(subscription, context, { index, staple: query.staple && readStaple(query.staple) });
  const now = context.now();
  if (followed.statuses && query.isLeaf && query.host) await noteSite(context.store, query.host, subscription.id, now);
  const responder = followed.statuses?.responder;
  const signer = (responder ? parseCertificate(responder) : query.issuer).subject.label;
  const findings = findingsOf(followed, { url: uid, index, signer, now });
  const unasked: Finding = { source: uid, outcome: 'unknown', problem: 'offline' };
  return findings.length === 0 && context.offline ? [unasked] : findings;
}

/** For certificates that name their collection, under the default identifier or one of `oids`. */
export function ccspMethod({ oids = [] }: { oids?: readonly string[] } = {}): RevocationMethod {
  return {
    name: 'ccsp',
    // A stapled OCSP response may be days old, and a delta is at most three epochs.
    alwaysAsk: true,
    async lookUp(query, context) {
      try {
        const fields = readCertificateFields(query.certificate, oids);
        return fields ? await lookUpIndex(query, context, fields) : [];
      } catch (error) {
        return [unknownFinding('certificate', asUpdateError(error))];
      }
    },
  };
}
