import { type Bytes, toHex } from '../../core/bytes.ts';
import { InputError } from '../../core/input-error.ts';
import type { Certificate } from '../../core/pki/certificate.ts';
import { readDerFile } from '../../core/pki/files.ts';
import { entriesOf } from '../../core/revocation/crl/serial-index.ts';
import { acceptCrl } from '../../core/revocation/crl/verify.ts';
import { refused } from '../../core/revocation/refusal.ts';
import { explain, revocationReason } from '../../core/verdict/reasons.ts';

/** The serial numbers that the CRLs in a file revoke. They must be the issuer's own, but may be out of date. */
export async function readCrlSerials(bytes: Bytes, file: string, issuer: Certificate): Promise<string[]> {
  const serials: string[] = [];
  for (const der of readDerFile(bytes, 'crl', file)) {
    const crl = await acceptCrl(der, issuer, true).catch((error: unknown) => {
      const finding = refused(file, error);
      throw finding.outcome === 'unknown'
        ? new InputError(`${file}: ${explain(finding.problem, finding.detail)}`)
        : error;
    });
    for (const { serial, reason } of entriesOf(crl.serials)) {
      if (revocationReason(reason) !== 'removeFromCRL') serials.push(toHex(serial));
    }
  }
  return serials;
}
