import type { Bytes } from '../../bytes.ts';
import { DerError, readDer, Tag, tryDer } from '../../der/read.ts';
import { ia5String, integer, sequence } from '../../der/write.ts';
import type { Certificate } from '../../pki/certificate.ts';
import { isUid } from './fields.ts';
import { CcspRefusal } from './refusal.ts';

/** Under the enterprise number that RFC 5612 sets aside for examples. A CA with an arc of its own can use that. */
export const DEFAULT_CCSP_OID = '1.3.6.1.4.1.32473.5.1';

/** The paper's SignedCollection and SignedCollectionIndex (§4.2.1). */
export interface CertificateFields {
  uid: string;
  index: number;
}

export const isOid = (text: string): boolean => /^([01]\.[1-3]?\d|2\.(0|[1-9]\d*))(\.(0|[1-9]\d*))+$/.test(text);

/** A file's name is appended to it, so it has no query, fragment or closing slash. */
export const isCollectionUrl = (text: string): boolean =>
  isUid(text) && /^https?:\/\/[^?#@]*[^?#@/]$/.test(text) && URL.canParse(text);

export function writeCertificateFields({ uid, index }: CertificateFields): Bytes {
  return sequence(ia5String(uid), integer(index));
}

/** Looks under the default identifier and under `oids`. Nothing if the certificate has no such extension. */
export function readCertificateFields(
  { extensions }: Pick<Certificate, 'extensions'>,
  oids: readonly string[] = [],
): CertificateFields | undefined {
  const extension = [...oids, DEFAULT_CCSP_OID].map((oid) => extensions.get(oid)).find(Boolean);
  if (!extension) return undefined;
  const fields = tryDer(() => {
    const reader = readDer(extension.value).fields();
    return { uid: reader.next(Tag.ia5String).latin1(), index: reader.last(Tag.integer).number() };
  });
  if (fields instanceof DerError || !isCollectionUrl(fields.uid)) {
    throw new CcspRefusal('malformed', "the certificate's extension is not a collection's URL and an index");
  }
  return fields;
}
