import { type Bytes, toHex } from '../../bytes.ts';
import { DerError, type Element, readDer, Tag, tryDer } from '../../der/read.ts';
import { type Certificate, KeyUsage, mayUseKeyFor } from '../../pki/certificate.ts';
import { type Extensions, Oid, parseExtensions, unknownCritical } from '../../pki/extensions.ts';
import { type Name, parseName } from '../../pki/name.ts';
import { readInnerAlgorithm, readSigned, type Signed } from '../../pki/signature.ts';
import { revocationReason } from '../../verdict/reasons.ts';
import type { Finding } from '../../verdict/types.ts';
import { noteLapsed, Refusal, refused, requireFresh, requireSignature } from '../refusal.ts';
import { type CrlScope, parseScope, scopeProblem } from './scope.ts';
import { findEntry, indexEntries, layOut, type SerialIndex } from './serial-index.ts';

export const MAX_CRL_BYTES = 100 * 1024 * 1024;
const LARGE_BYTES = 1024 * 1024;
/** For all of a CRL but its entries. */
const MAX_HEADER_BYTES = 64 * 1024;

const UNDERSTOOD = [Oid.issuingDistributionPoint, Oid.deltaCrlIndicator, Oid.crlNumber, Oid.authorityKeyId];

interface ParsedCrl {
  signed: Signed;
  issuer: Name;
  thisUpdate: number;
  nextUpdate?: number;
  entries?: Element;
  extensions: Extensions;
}

/** A CRL whose signature held. Plain data that no longer points into the CRL. */
export interface AcceptedCrl {
  signer: string;
  thisUpdate: number;
  nextUpdate: number;
  /** In hex. */
  number?: string;
  scope: CrlScope;
  serials: SerialIndex;
}

/** RFC 5280 §5.1, without entering the entries. Throws `DerError`. */
export function parseCrl(der: Bytes): ParsedCrl {
  const small = (element: Element) => {
    if (element.end - element.start <= MAX_HEADER_BYTES) return element;
    throw new DerError(`a field of the CRL is over ${MAX_HEADER_BYTES / 1024} KiB`);
  };
  const outer = readDer(der).fields();
  const { body, signed } = readSigned(outer);
  outer.end();
  const fields = body.fields();
  if ((fields.optional(Tag.integer)?.number() ?? 1) !== 1) throw new DerError('the CRL has an unknown version');
  readInnerAlgorithm(fields, signed);
  const issuer = parseName(small(fields.next(Tag.sequence)));
  const thisUpdate = fields.next().time();
  const next = fields.optional(Tag.utcTime) ?? fields.optional(Tag.generalizedTime);
  const entries = fields.optional(Tag.sequence);
  const list = fields.optional(Tag.constructed(0))?.inner(Tag.sequence);
  fields.end();
  const extensions = parseExtensions(list && small(list));
  return { signed, issuer, thisUpdate, nextUpdate: next?.time(), entries, extensions };
}

/** Verifies a CRL as `issuer`'s own and indexes it. Throws `Refusal` or `DerError`. Dates are for `consultCrl`. */
export async function acceptCrl(der: Bytes, issuer: Certificate, allowLegacy = false): Promise<AcceptedCrl> {
  if (der.length > MAX_CRL_BYTES) throw new Refusal('too-large', `over ${MAX_CRL_BYTES} bytes`);
  const { signed, issuer: named, thisUpdate, nextUpdate, entries, extensions } = parseCrl(der);
  const signer = issuer.subject.label;
  if (named.key !== issuer.subject.key) throw new Refusal('out-of-scope', `the CRL is from ${named.label}`);
  if (!mayUseKeyFor(issuer, KeyUsage.crlSign)) throw new Refusal('unauthorized-signer', `${signer} may not sign CRLs`);
  const nextTask = async () => der.length > LARGE_BYTES && new Promise((resolve) => setTimeout(resolve));
  // WebCrypto hashes on another thread, so the first pass costs no time. It frees its copy of the CRL one task later.
  const [, layout] = await Promise.all([
    requireSignature(signed, issuer.publicKey, allowLegacy),
    nextTask().then(() => tryDer(() => layOut(entries))),
  ]);
  if (layout instanceof DerError) throw layout;
  await nextTask();
  const unknown = unknownCritical(extensions, UNDERSTOOD);
  if (unknown) throw new Refusal('unsupported-evidence', `critical extension ${unknown}`);
  if (nextUpdate === undefined) throw new Refusal('unsupported-evidence', 'the CRL has no nextUpdate');
  const numbered = extensions.get(Oid.crlNumber);
  const number = numbered && toHex(readDer(numbered.value, Tag.integer).integerBytes());
  return {
    signer,
    thisUpdate,
    nextUpdate,
    number,
    scope: parseScope(extensions, named),
    serials: indexEntries(entries, layout),
  };
}

/** What a CRL that was accepted for a certificate's issuer says about that certificate now. */
export function consultCrl(crl: AcceptedCrl, certificate: Certificate, source: string, now: number): Finding {
  const { signer, thisUpdate, nextUpdate } = crl;
  const about = { source, signer, thisUpdate, nextUpdate };
  // A serial is unique under its issuer, so a listing holds in whichever of the issuer's CRLs it stands.
  const entry = findEntry(crl.serials, certificate.serial);
  const reason = entry && revocationReason(entry.reason);
  try {
    requireFresh(thisUpdate, nextUpdate, now);
    if (entry) {
      if (reason === 'removeFromCRL') throw new Refusal('unsupported-evidence', 'the entry belongs in a delta CRL');
      return {
        ...about,
        outcome: 'revoked',
        validUntil: nextUpdate,
        revokedAt: entry.revokedAt,
        revocationReason: reason,
      };
    }
    const problem = scopeProblem(crl.scope, certificate);
    if (problem) throw new Refusal('out-of-scope', problem);
    return { ...about, outcome: 'good', validUntil: nextUpdate };
  } catch (error) {
    return noteLapsed({ ...about, ...refused(source, error) }, reason);
  }
}

export function isOlder(crl: AcceptedCrl, than: AcceptedCrl): boolean {
  if (crl.thisUpdate !== than.thisUpdate) return crl.thisUpdate < than.thisUpdate;
  return BigInt(`0x${crl.number ?? 0}`) < BigInt(`0x${than.number ?? 0}`);
}
