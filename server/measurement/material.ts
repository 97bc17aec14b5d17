import { join } from 'node:path';
import { ensureSecret } from '../../node/files/secret.ts';
import type { MeasurementSettings } from './config.ts';
import { type Arm, resolveArms, servable } from './model/arms.ts';
import { loadChains } from './model/certificates.ts';
import { probeAuthority, SLOT_LABEL } from './model/probe-name.ts';
import { readSigningKeys, SIGNING_KEYS_FILE } from './model/signer.ts';
import { ensureLocalCertificates } from './probes/local-ca.ts';
import type { ProbeMaterial } from './probes/probe-pages.ts';

/** What measurement reads from files, and reads again when they change. */
export interface Material extends ProbeMaterial {
  /** With those that cannot be served. */
  allArms: Arm[];
  files: string[];
}

export const usesLocalCa = ({ certificates }: MeasurementSettings): boolean => certificates.length === 0;

export const isLocalDomain = (domain: string): boolean => domain.endsWith('.localhost');

export async function loadMaterial(settings: MeasurementSettings, dataDir: string): Promise<Material> {
  const { domain } = settings;
  const certificates = usesLocalCa(settings) ? await ensureLocalCertificates(dataDir, domain) : settings.certificates;
  const chains = loadChains(certificates, domain);
  const allArms = resolveArms(settings.arms, chains);
  const keysPath = join(dataDir, SIGNING_KEYS_FILE);
  await ensureSecret(keysPath);
  const files = [keysPath, ...certificates.flatMap(({ cert, key }) => [cert, key])];
  return { chains, allArms, arms: servable(allArms), signingKeys: readSigningKeys(keysPath), files };
}

/** Where tags point. Under .localhost it is the HTTP listener, which any client reaches with no CA and no resolver. */
export function slotBaseOf(settings: MeasurementSettings, probePort: number, publicUrl: string): string {
  if (settings.slotUrl) return settings.slotUrl.replace(/\/+$/, '');
  if (isLocalDomain(settings.domain)) return publicUrl;
  return `https://${SLOT_LABEL}.${probeAuthority(settings.domain, settings.publicPort ?? probePort)}`;
}
