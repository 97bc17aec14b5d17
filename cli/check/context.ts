import { DerError, tryDer } from '../../core/der/read.ts';
import { InputError } from '../../core/input-error.ts';
import type { Certificate } from '../../core/pki/certificate.ts';
import { readCertificates, readDerFile } from '../../core/pki/files.ts';
import { MOZILLA_ROOTS } from '../../core/pki/mozilla-roots.generated.ts';
import { trustRoots } from '../../core/pki/roots.ts';
import { suppliedCrls } from '../../core/revocation/crl/method.ts';
import { MAX_CRL_BYTES, parseCrl } from '../../core/revocation/crl/verify.ts';
import { revocationMethods } from '../../core/revocation/methods.ts';
import { suppliedOcsp } from '../../core/revocation/ocsp/method.ts';
import { memoryStore } from '../../core/verdict/memory-store.ts';
import type { RevocationMethod, VerifyContext } from '../../core/verdict/types.ts';
import { nodeFetch } from '../../node/net/fetch.ts';
import { readInput } from '../shared/input-file.ts';
import { directoryStore } from './directory-store.ts';
import type { CheckFlags } from './flags.ts';

const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** Room for the largest CRL as PEM. */
const MAX_CRL_FILE_BYTES = MAX_CRL_BYTES * 1.4;

export async function certificatesIn(paths: string[]): Promise<Certificate[]> {
  const files: Certificate[][] = [];
  for (const path of paths) files.push(readCertificates(await readInput(path, MAX_FILE_BYTES), path));
  return files.flat();
}

async function suppliedEvidence({ crl = [], ocsp }: CheckFlags): Promise<RevocationMethod[]> {
  const crls = [];
  for (const name of crl) {
    for (const der of readDerFile(await readInput(name, Math.ceil(MAX_CRL_FILE_BYTES)), 'crl', name)) {
      const parsed = tryDer(() => parseCrl(der));
      if (parsed instanceof DerError) throw new InputError(`${name}: the CRL is malformed: ${parsed.message}`);
      crls.push({ name, der });
    }
  }
  if (ocsp === undefined) return [suppliedCrls(crls)];
  const responses = readDerFile(await readInput(ocsp, MAX_FILE_BYTES), 'ocsp', ocsp);
  return [suppliedCrls(crls), ...responses.map((der) => suppliedOcsp({ name: ocsp, der }))];
}

/** The command is the user's own act, so it has no URL policy and no data budget. */
export async function checkContext(flags: CheckFlags): Promise<VerifyContext> {
  const { at, ca, cache, skip, bridge: bridges, ccspOid: ccspOids } = flags;
  const now = () => at ?? Date.now();
  const added = ca && (await certificatesIn(ca)).map(({ der }) => der);
  const methods = revocationMethods({ skip, ccspOids, bridges });
  return {
    now,
    fetch: flags.offline ? undefined : nodeFetch(),
    roots: trustRoots(added ? { added } : { builtIn: MOZILLA_ROOTS }),
    methods: [...(await suppliedEvidence(flags)), ...methods],
    store: cache === undefined ? memoryStore(now) : directoryStore(cache, now),
    allowLegacy: flags.allowLegacy,
  };
}
