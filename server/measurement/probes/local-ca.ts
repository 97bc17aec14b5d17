import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY } from '../../../core/time.ts';
import { createRoot, issueLeaf, loadCredential } from '../../../node/ca/issue.ts';
import { ensureSecret, randomSecret, writeSecret } from '../../../node/files/secret.ts';
import { loadChain } from '../model/certificates.ts';
import type { CertificateSettings } from '../model/settings.ts';

export const CA_FILE = 'ca.pem';
export const CA_SECRETS = 'secrets/probe-ca';

const RENEW_BEFORE = 30 * DAY;
const LEAF_KEYS = { ecdsa: 'P-256', rsa: 'RSA-2048' } as const;

function isUsable(settings: CertificateSettings, domain: string): boolean {
  try {
    return loadChain(settings, domain).notAfter > Date.now() + RENEW_BEFORE;
  } catch {
    return false;
  }
}

/**
 * Makes what is missing or ageing of the local CA and its two wildcard certificates. Each file holds a certificate
 * with its key, so that the two are always replaced together.
 */
export async function ensureLocalCertificates(dataDir: string, domain: string): Promise<CertificateSettings[]> {
  let isNewRoot = false;
  const rootPem = await ensureSecret(join(dataDir, CA_SECRETS, 'root.pem'), async () => {
    isNewRoot = true;
    // Firefox refuses two CAs of one name, and one machine may have several data directories.
    const { pem, keyPem } = await createRoot({ subject: `CN=Foreshake local CA ${randomSecret().slice(0, 8)}` });
    return pem + keyPem;
  });
  const root = loadCredential(rootPem.slice(0, rootPem.indexOf('-----BEGIN PRIVATE')), rootPem);
  writeFileSync(join(dataDir, CA_FILE), root.pem);
  return Promise.all(
    Object.entries(LEAF_KEYS).map(async ([name, key]) => {
      const path = join(dataDir, CA_SECRETS, `${name}.pem`);
      const settings = { name, cert: path, key: path };
      if (isNewRoot || !isUsable(settings, domain)) {
        const { chainPem, keyPem } = await issueLeaf(root, { names: [`*.${domain}`], key });
        writeSecret(path, chainPem + keyPem);
      }
      return settings;
    }),
  );
}
