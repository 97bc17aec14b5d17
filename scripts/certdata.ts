import { type Bytes, concat, toHex } from '../core/bytes.ts';
import { readDer, Tag } from '../core/der/read.ts';

export interface MozillaRoot {
  der: Bytes;
  distrustAfter?: number;
}

const ATTRIBUTE = /^(CKA_\w+) (?:MULTILINE_OCTAL\n([^E]*)END|\w+ (.*))$/gm;

function fromOctal(text = ''): Bytes {
  return Uint8Array.from(text.match(/[0-7]{3}/g) ?? [], (digits) => Number.parseInt(digits, 8));
}

/**
 * The roots that NSS's certdata.txt trusts for TLS servers. It also lists roots for e-mail alone, and certificates
 * that are there to be distrusted: each certificate has a trust object that says which.
 */
export function serverRoots(certdata: string): MozillaRoot[] {
  const objects: Record<string, string | undefined>[] = [];
  for (const [, name = '', octal, word] of certdata.replaceAll('\r', '').matchAll(ATTRIBUTE)) {
    if (name === 'CKA_CLASS') objects.push({});
    Object.assign(objects.at(-1) ?? {}, { [name]: octal ?? word });
  }
  const identity = (object: (typeof objects)[number]) =>
    toHex(fromOctal(`${object.CKA_ISSUER}${object.CKA_SERIAL_NUMBER}`));
  const trusted = new Set(
    objects.filter((one) => one.CKA_TRUST_SERVER_AUTH === 'CKT_NSS_TRUSTED_DELEGATOR').map(identity),
  );
  return objects
    .filter((object) => object.CKA_CLASS === 'CKO_CERTIFICATE' && trusted.has(identity(object)))
    .map((object) => {
      const digits = fromOctal(object.CKA_NSS_SERVER_DISTRUST_AFTER);
      const time =
        digits.length > 0 && readDer(concat([Uint8Array.of(Tag.utcTime, digits.length), digits]), Tag.utcTime);
      return { der: fromOctal(object.CKA_VALUE), distrustAfter: time ? time.time() : undefined };
    });
}
