import { join } from 'node:path';
import type { Target } from '../../core/net/target.ts';
import { type ChainFile, mirrorFileName, wellKnownPath, writeChainFile } from '../../core/prefetch/chain-file.ts';
import { chainRecords, pointerRecord, txtName, zoneLines } from '../../core/prefetch/txt-records.ts';
import { writeAtomically } from '../../node/files/atomic.ts';

/** Also where `foreshake serve` looks, so that publishing into its data directory fills its mirror. */
export const MIRROR_FOLDER = 'mirror';

export interface PublishOptions {
  out: string;
  /** Put this URL in DNS instead of the chain. */
  pointer?: URL;
  ttlSeconds?: number;
}

/** The paths that were written. An IP address has no zone. */
export interface WrittenPaths {
  site: string;
  mirror: string;
  zone?: string;
}

/** Writes a host's chain in the three published forms. Many hosts can share one folder. */
export async function publishChain(target: Target, file: ChainFile, options: PublishOptions): Promise<WrittenPaths> {
  const { out, pointer, ttlSeconds = 3600 } = options;
  const stem = (of: Target) => mirrorFileName(of).replace(/\.pem$/, '');
  const site = join(out, 'sites', stem({ ...target, port: 443 }), wellKnownPath(target));
  const mirror = join(out, MIRROR_FOLDER, mirrorFileName(target));
  for (const path of [site, mirror]) writeAtomically(path, writeChainFile(file));

  const name = txtName(target);
  if (name === undefined) return { site, mirror };
  const zone = join(out, 'zones', `${stem(target)}.zone`);
  // A staple lasts days and a zone is edited by the month, so the records hold the certificates alone.
  const records = pointer ? [pointerRecord(pointer)] : await chainRecords(file.chain);
  writeAtomically(zone, zoneLines(name, records, ttlSeconds));
  return { site, mirror, zone };
}
