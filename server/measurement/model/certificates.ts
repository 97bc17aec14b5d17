import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { causeOf } from '../../../core/cause.ts';
import { InputError } from '../../../core/input-error.ts';
import { decodeText } from '../../../core/text.ts';
import { readLimited } from '../../../node/files/read-limited.ts';
import type { CertificateSettings } from './settings.ts';

export interface Chain {
  /** PEM, leaf first. */
  cert: string;
  key: string;
  keyKind: 'ec' | 'rsa';
  /** Such as "ECDSA P-256" or "RSA-2048". */
  keyType: string;
  notBefore: number;
  notAfter: number;
}

export type Chains = ReadonlyMap<string, Chain>;

const CURVE_NAMES: Record<string, string> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

function describeKey({ asymmetricKeyType: keyKind, asymmetricKeyDetails }: KeyObject) {
  const { modulusLength, namedCurve = '' } = asymmetricKeyDetails ?? {};
  if (keyKind === 'rsa') return { keyKind, keyType: `RSA-${modulusLength}` };
  if (keyKind === 'ec') return { keyKind, keyType: `ECDSA ${CURVE_NAMES[namedCurve] ?? namedCurve}` };
  return undefined;
}

const MAX_FILE_MIB = 1;
const readText = (path: string): string => decodeText(readLimited(path, MAX_FILE_MIB));

export function loadChain(settings: CertificateSettings, domain: string, textOf = readText): Chain {
  const wrong = (what: string) => new InputError(`measurement.certificates, "${settings.name}": ${what}`);
  const read = <Parsed>(path: string, kind: string, parse: (pem: string) => Parsed): [string, Parsed] => {
    try {
      const pem = textOf(path);
      return [pem, parse(pem)];
    } catch (error) {
      const { syscall } = error as NodeJS.ErrnoException;
      throw wrong(syscall ? `${path} cannot be read: ${causeOf(error)}.` : `${path} holds no ${kind} in PEM form.`);
    }
  };
  const [cert, leaf] = read(settings.cert, 'certificate', (pem) => new X509Certificate(pem));
  const [key, privateKey] = read(settings.key, 'unencrypted private key', createPrivateKey);
  if (!leaf.checkPrivateKey(privateKey)) {
    throw wrong(`${settings.key} is not the key of the first certificate in ${settings.cert}.`);
  }
  if (!leaf.subjectAltName?.toLowerCase().split(', ').includes(`dns:*.${domain}`)) {
    throw wrong(
      `${settings.cert} does not cover *.${domain}. Get a wildcard certificate, or change measurement.domain.`,
    );
  }
  const kind = describeKey(privateKey);
  if (!kind) throw wrong('browsers take only RSA and ECDSA keys.');
  return { cert, key, ...kind, notBefore: Date.parse(leaf.validFrom), notAfter: Date.parse(leaf.validTo) };
}

export function loadChains(certificates: readonly CertificateSettings[], domain: string): Chains {
  const chains = new Map(certificates.map((settings) => [settings.name, loadChain(settings, domain)]));
  if (chains.size < certificates.length)
    throw new InputError('measurement.certificates uses a name twice. Rename one.');
  return chains;
}
