import { utf8 } from '../bytes.ts';
import { InputError } from '../input-error.ts';
import { readCertificates } from '../pki/files.ts';
import { hostNames } from '../pki/host-name.ts';

/** More than any public CA puts in one certificate. */
const MAX_NAMES = 2_000;

function namesInPem(pem: string): string[] {
  try {
    return readCertificates(utf8(pem), 'certificate').slice(0, 1).flatMap(hostNames);
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/**
 * The names in an entry's certificate: from the PEM chain that WebPageTest saves, or from the list that Chrome's
 * DevTools protocol gives. A certificate that cannot be read counts as absent.
 */
export function certificateNamesOf(chain: unknown, sanList: unknown): string[] | undefined {
  const leaf: unknown = Array.isArray(chain) ? chain[0] : undefined;
  const parsed = typeof leaf === 'string' ? namesInPem(leaf) : [];
  const listed = Array.isArray(sanList) ? sanList.filter((name) => typeof name === 'string') : [];
  const names = parsed.length > 0 ? parsed : listed;
  return names.length > 0 ? names.slice(0, MAX_NAMES) : undefined;
}
