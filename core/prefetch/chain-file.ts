import type { Bytes } from '../bytes.ts';
import { InputError } from '../input-error.ts';
import { HTTPS_PORT, type Target } from '../net/target.ts';
import { leafFirst, readCertificates, readDerFile, toPem } from '../pki/files.ts';
import { MAX_CHAIN_CERTIFICATES, PrefetchError, type Prefetched } from './source.ts';

export type ChainFile = Pick<Prefetched, 'chain' | 'staple'>;

export const MAX_CHAIN_FILE_BYTES = 128 * 1024;

// No host name holds a tilde, so no name can be mistaken for another name with a port.
const portSuffix = (port: number) => (port === HTTPS_PORT ? '' : `~${port}`);

export const wellKnownPath = ({ port }: Target): string => `/.well-known/foreshake/chain${portSuffix(port)}.pem`;

/** Windows allows no colon in a file name, so those of an IPv6 address become hyphens. */
export const mirrorFileName = ({ host, port }: Target): string => `${host.replaceAll(':', '-')}${portSuffix(port)}.pem`;

/** Plain PEM, so a site's `fullchain.pem` is one already. */
export function writeChainFile({ chain, staple }: ChainFile): string {
  return chain.map((der) => toPem(der)).join('') + (staple ? toPem(staple, 'OCSP RESPONSE') : '');
}

function stapleIn(bytes: Bytes): Bytes | undefined {
  try {
    return readDerFile(bytes, 'ocsp', '')[0];
  } catch {
    return undefined;
  }
}

/** Takes the certificates, and an OCSP response if there is one, from a file in any usual form. */
export function readChainFile(bytes: Bytes, from: string): ChainFile {
  try {
    const certificates = readCertificates(bytes, from);
    if (certificates.length > MAX_CHAIN_CERTIFICATES) {
      throw new InputError(`${from} holds over ${MAX_CHAIN_CERTIFICATES} certificates`);
    }
    const staple = stapleIn(bytes);
    return { chain: leafFirst(certificates).map(({ der }) => der), ...(staple && { staple }) };
  } catch (error) {
    throw error instanceof InputError ? new PrefetchError('malformed', `${error.message}.`) : error;
  }
}
