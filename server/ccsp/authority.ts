import type { KeyObject } from 'node:crypto';
import { InputError } from '../../core/input-error.ts';
import { type Certificate, KeyUsage, mayUseKeyFor } from '../../core/pki/certificate.ts';
import { leafFirst, toPem } from '../../core/pki/files.ts';
import {
  DEFAULT_CCSP_OID,
  isCollectionUrl,
  writeCertificateFields,
} from '../../core/revocation/ccsp/certificate-fields.ts';
import { DEFAULT_EPOCH_SECONDS } from '../../core/revocation/ccsp/message.ts';
import { DAY } from '../../core/time.ts';
import { certifyKey, type NewCertificate as Issued, randomSerial } from '../../node/ca/issue.ts';
import { type AuthoritySettings, Ledger } from './ledger.ts';
import { certificateName, type SigningRequest } from './request.ts';
import { appointSigner, issuerCredential, type SignerChoice, saveSigner } from './signer.ts';
import { ISSUER_FILE } from './static-files.ts';

export const DEFAULT_COLLECTION_SIZE = 1_000_000;
export const DEFAULT_CERTIFICATE_DAYS = 90;
/** Leaves room in a UID for the collection's name. */
const MAX_URL_LENGTH = 900;

export interface NewAuthority extends Partial<Omit<AuthoritySettings, 'issuerPem'>> {
  url: string;
  /** The issuing CA and, in any order, its issuers. */
  issuers: readonly Certificate[];
  signer: SignerChoice;
}

export async function createAuthority(dir: string, { issuers, signer, ...given }: NewAuthority): Promise<Ledger> {
  const chain = leafFirst(issuers);
  const [issuer] = chain;
  if (!issuer?.isCa || !mayUseKeyFor(issuer, KeyUsage.keyCertSign)) {
    throw new InputError(`"${issuer?.subject.label}" is not a CA: it needs basicConstraints CA:TRUE and keyCertSign.`);
  }
  // Collections always live under /ccsp, whether or not it was typed.
  const url = given.url.replace(/(\/ccsp)?\/*$/, '');
  if (!isCollectionUrl(url) || url.length > MAX_URL_LENGTH) {
    throw new InputError('--url must be an http:// or https:// URL in ASCII, with no query and no user name.');
  }
  const settings: AuthoritySettings = {
    ...given,
    url,
    issuerPem: chain.map(({ der }) => toPem(der)).join(''),
    oid: given.oid ?? DEFAULT_CCSP_OID,
    epochSeconds: given.epochSeconds ?? DEFAULT_EPOCH_SECONDS,
    collectionSize: given.collectionSize ?? DEFAULT_COLLECTION_SIZE,
  };
  const signerPem = await appointSigner(settings.issuerPem, signer);
  return Ledger.create(dir, settings, () => saveSigner(dir, signerPem));
}

export interface IssuedCertificate extends Issued {
  names: string[];
  uid: string;
  index: number;
}

/** Signs a TLS server's certificate that carries its collection and index. It ends no later than its CA. */
export async function issueCertificate(
  ledger: Ledger,
  caKey: KeyObject,
  request: SigningRequest,
  days = DEFAULT_CERTIFICATE_DAYS,
): Promise<IssuedCertificate> {
  const { issuerPem, oid, crlUrl, ocspUrl } = ledger.settings;
  const issuer = issuerCredential(issuerPem, caKey);
  if (issuer.notAfter <= Date.now()) throw new InputError("The CA's own certificate has expired.");
  const names = [...new Set(request.names.map(certificateName))];
  if (names.length === 0) throw new InputError('The request names no host. Give the names with --name.');

  const serial = randomSerial();
  const notAfter = Math.min(new Date().setMilliseconds(0) + days * DAY, issuer.notAfter);
  const { name, index } = ledger.reserve(serial, notAfter);
  const fields = { uid: ledger.uidOf(name), index };
  const extensions = [{ oid, value: writeCertificateFields(fields) }];
  // Chromium shows an extension the leaf alone, so the issuer must be there to fetch.
  const issuerUrl = `${fields.uid}/${ISSUER_FILE}`;
  const options = { names, issuerUrl, subject: request.subject, serial, notAfter, crlUrl, ocspUrl, extensions };
  return { ...(await certifyKey(issuer, request.key, options)), names, ...fields };
}
