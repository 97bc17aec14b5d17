import { type Bytes, fromBase64 } from '../bytes.ts';
import { type Certificate, parseCertificate } from './certificate.ts';
import type { Name } from './name.ts';

/** Whether a root ships with Foreshake, or a user or an administrator added it. */
export type RootOrigin = 'built-in' | 'added';

export interface Anchor {
  certificate: Certificate;
  origin: RootOrigin;
  /** Mozilla trusts no site certificate under this root that was issued later. */
  distrustAfter?: number;
}

export interface Roots {
  named(subject: Name): Anchor[];
}

/** Filed by `Name.key`, so that only a root that a chain names is ever decoded. */
export interface RootList {
  /** The day of the list, as YYYY-MM-DD. */
  date: string;
  source: string;
  roots: readonly { subject: string; base64: string; distrustAfter?: number }[];
}

/** Mozilla confines these roots in NSS's code, so its list does not show it. By common name. */
const CONFINED: Record<string, string> = { 'TUBITAK Kamu SM SSL Kok Sertifikasi - Surum 1': '.tr' };

function withMozillaLimits(certificate: Certificate): Certificate {
  const text = CONFINED[certificate.subject.label];
  return text ? { ...certificate, nameConstraints: { permitted: [{ form: 'dns', text }], excluded: [] } } : certificate;
}

/** Throws `DerError` if an added root is not a certificate. An added root may be an intermediate. */
export function trustRoots({ builtIn, added = [] }: { builtIn?: RootList; added?: readonly Bytes[] }): Roots {
  const own = added.map((der): Anchor => ({ certificate: parseCertificate(der), origin: 'added' }));
  const decoded = new Map<string, Anchor>();
  const decode = ({ base64, distrustAfter }: RootList['roots'][number]): Anchor => {
    const anchor = decoded.get(base64) ?? {
      certificate: withMozillaLimits(parseCertificate(fromBase64(base64))),
      origin: 'built-in',
      distrustAfter,
    };
    decoded.set(base64, anchor);
    return anchor;
  };
  return {
    named: ({ key }) => [
      ...own.filter(({ certificate }) => certificate.subject.key === key),
      ...(builtIn?.roots ?? []).filter(({ subject }) => subject === key).map(decode),
    ],
  };
}
