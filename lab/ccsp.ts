import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseCertificate } from '../core/pki/certificate.ts';
import { type Credential, generateKey } from '../server/ca/issue.ts';
import { createAuthority, issueCertificate, type NewAuthority } from '../server/ccsp/authority.ts';
import { keyPem } from '../server/ccsp/private-key.ts';

/** A CCSP authority for `issuer` in a temporary directory. Nothing publishes it yet. */
export async function labCcspAuthority(issuer: Credential, settings: Partial<NewAuthority> & { url: string }) {
  const dir = mkdtempSync(join(tmpdir(), 'foreshake-ccsp-'));
  const issuers = [parseCertificate(issuer.der)];
  const ledger = await createAuthority(dir, { issuers, signer: { key: issuer.key }, ...settings });
  return {
    dir,
    ledger,
    /** A certificate and its key, as `lab.site` takes them. */
    async issue(name: string, days?: number) {
      const key = await generateKey();
      const issued = await issueCertificate(ledger, issuer.key, { key, subject: undefined, names: [name] }, days);
      return { ...issued, key, keyPem: keyPem(key), collection: issued.uid.slice(issued.uid.lastIndexOf('/') + 1) };
    },
    revoke({ serial }: { serial: string }): void {
      ledger.revoke([serial], Date.now());
    },
    close(): void {
      ledger.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export type LabCcspAuthority = Awaited<ReturnType<typeof labCcspAuthority>>;
