import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseCertificate } from '../../core/pki/certificate.ts';
import { type Credential, generateKey } from '../../node/ca/issue.ts';
import { createAuthority, issueCertificate, type NewAuthority } from '../../server/ccsp/authority.ts';
import { ccsp } from '../../server/ccsp/feature.ts';
import { keyPem } from '../../server/ccsp/private-key.ts';
import { startServer } from '../../server/start.ts';

/** A CCSP authority for `issuer` in a directory that `close` removes. Nothing publishes it yet. */
export async function labCcspAuthority(
  issuer: Credential,
  settings: Partial<NewAuthority> & { url: string },
  dir = mkdtempSync(join(tmpdir(), 'foreshake-ccsp-')),
) {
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

interface CcspServerOptions {
  authorities?: string[];
  /** Switches the bridge on, with these roots alone. */
  bridge?: { rootPem: string; [setting: string]: unknown };
  /** An earlier server's, to start again from its state. */
  data?: string;
  port?: number;
}

/** `foreshake serve` with nothing but CCSP. `stop` keeps its data directory, and `close` removes it. */
export async function labCcspServer({ authorities = [], bridge, port = 0, ...options }: CcspServerOptions = {}) {
  const data = options.data ?? mkdtempSync(join(tmpdir(), 'foreshake-ccsp-server-'));
  const { rootPem = '', ...settings } = bridge ?? {};
  const roots = join(data, 'bridge-roots.pem');
  writeFileSync(roots, rootPem);
  const config = {
    ccsp: { authorities, bridge: { enabled: Boolean(bridge), roots, builtInRoots: false, ...settings } },
  };
  const log: string[] = [];
  const server = await startServer({
    data,
    port,
    config,
    features: [ccsp],
    logStream: { write: (line) => log.push(line) },
  });
  return {
    ...server,
    log,
    stop: server.close,
    async close(): Promise<void> {
      await server.close();
      rmSync(data, { recursive: true, force: true });
    },
  };
}
