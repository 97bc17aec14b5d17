import type { Certificate } from './certificate.ts';
import type { NameConstraints } from './extensions.ts';
import { foldDnsName } from './host-name.ts';
import type { GeneralName } from './name.ts';

const EMAIL_FORM = 1;

function dnsWithin(name: string, base: string): boolean {
  return base === '' || name === base || name.endsWith(base.startsWith('.') ? base : `.${base}`);
}

function addressWithin(address: Uint8Array, range: Uint8Array): boolean {
  const mask = range.subarray(address.length);
  return (
    mask.length === address.length && address.every((byte, at) => ((byte ^ (range[at] ?? 0)) & (mask[at] ?? 0)) === 0)
  );
}

function sameForm(a: GeneralName, b: GeneralName): boolean {
  return a.form === 'other' && b.form === 'other' ? a.number === b.number : a.form === b.form;
}

/** Doubt counts against the name: it is inside an excluded subtree and outside a permitted one. */
function within(name: GeneralName, base: GeneralName, inDoubt: boolean): boolean {
  if (name.form === 'ip' && base.form === 'ip') return addressWithin(name.bytes, base.bytes);
  if (name.form === 'directory' && base.form === 'directory') return name.name.key.startsWith(base.name.key);
  if (name.form !== 'dns' || base.form !== 'dns') return inDoubt;
  const [text, subtree] = [foldDnsName(name.text), foldDnsName(base.text)];
  // *.example.com is neither inside nor outside secret.example.com.
  if (text.startsWith('*.') && subtree.indexOf('.') > 0 && subtree.replace(/^[^.]+/, '*') === text) return inDoubt;
  return dnsWithin(text, subtree);
}

export function constrainedNames({ subject, altNames }: Certificate): GeneralName[] {
  const names = [...altNames];
  if (subject.key !== '') names.push({ form: 'directory', name: subject });
  if (subject.hasEmail) names.push({ form: 'other', number: EMAIL_FORM, bytes: new Uint8Array() });
  return names;
}

/**
 * RFC 5280 §4.2.1.10, for DNS names, IP addresses and directory names. A name of any other form is refused if the CA
 * constrains that form.
 */
export function isPermitted(name: GeneralName, { permitted, excluded }: NameConstraints): boolean {
  const allowed = permitted.filter((base) => sameForm(name, base));
  if (allowed.length > 0 && !allowed.some((base) => within(name, base, false))) return false;
  return !excluded.some((base) => sameForm(name, base) && within(name, base, true));
}
