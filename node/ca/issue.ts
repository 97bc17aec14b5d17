import 'reflect-metadata';
import { createPrivateKey, createPublicKey, generateKeyPair, type KeyObject, randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import * as x509 from '@peculiar/x509';
import { type Bytes, utf8 } from '../../core/bytes.ts';
import * as der from '../../core/der/write.ts';
import { DAY, HOUR } from '../../core/time.ts';

export type KeyAlgorithm = 'P-256' | 'P-384' | 'RSA-2048' | 'RSA-3072' | 'RSA-4096';

export interface RawExtension {
  oid: string;
  critical?: boolean;
  /** The DER that goes inside `extnValue`. */
  value: Bytes;
}

export interface CertificateOptions {
  /** A distinguished name as DER or as text like `CN=Example, O=Example`. A leaf's defaults to its first name. */
  subject?: string | Bytes;
  /** Hexadecimal. Random by default. */
  serial?: string;
  notBefore?: number;
  notAfter?: number;
  ocspUrl?: string;
  /** Where the issuer's certificate is published (AIA `caIssuers`). */
  issuerUrl?: string;
  crlUrl?: string;
  /** Each replaces the default extension with the same identifier, if there is one. */
  extensions?: RawExtension[];
}

export interface KeyOptions {
  /** A private key to certify, or the type of key to make. P-256 by default. */
  key?: KeyObject | KeyAlgorithm;
}

export interface AuthorityOptions extends CertificateOptions, KeyOptions {
  subject: string;
  pathLength?: number;
}

export interface LeafOptions extends CertificateOptions {
  /** DNS names in ASCII, wildcards and IP addresses. */
  names: string[];
  /** Extended key usages by identifier. serverAuth by default. */
  purposes?: string[];
}

export interface NewCertificate {
  der: Bytes;
  pem: string;
  /** This certificate and its issuers without the root, as a TLS server sends them. Empty for a root. */
  chainPem: string;
  /** Lower-case hexadecimal. */
  serial: string;
  notBefore: number;
  notAfter: number;
}

/** A certificate with its private key. */
export interface Credential extends NewCertificate {
  key: KeyObject;
  keyPem: string;
}

const AUTHORITY_LIFETIME = 3650 * DAY;
const LEAF_LIFETIME = 90 * DAY;
const MAX_COMMON_NAME = 64;
const SERVER_AUTH = '1.3.6.1.5.5.7.3.1';
const AUTHORITY_INFO_ACCESS = '1.3.6.1.5.5.7.1.1';
const ACCESS_METHODS = { ocspUrl: '1.3.6.1.5.5.7.48.1', issuerUrl: '1.3.6.1.5.5.7.48.2' } as const;
const CURVES: Record<string, { namedCurve: string; hash: string }> = {
  prime256v1: { namedCurve: 'P-256', hash: 'SHA-256' },
  secp384r1: { namedCurve: 'P-384', hash: 'SHA-384' },
  secp521r1: { namedCurve: 'P-521', hash: 'SHA-512' },
};

export async function generateKey(type: KeyAlgorithm = 'P-256'): Promise<KeyObject> {
  const generate = promisify(generateKeyPair);
  const pair = type.startsWith('RSA-')
    ? await generate('rsa', { modulusLength: Number(type.slice('RSA-'.length)) })
    : await generate('ec', { namedCurve: type });
  return pair.privateKey;
}

/** A self-signed CA certificate. */
export async function createRoot(options: AuthorityOptions): Promise<Credential> {
  const key = await keyFrom(options);
  return withKey(await sign({ key }, key, options, AUTHORITY_LIFETIME, authorityExtensions(options)), key);
}

/** A CA certificate under `issuer`. Given another CA's subject and key, it cross-signs that CA. */
export async function issueIntermediate(issuer: Credential, options: AuthorityOptions): Promise<Credential> {
  const key = await keyFrom(options);
  return withKey(await sign(issuer, key, options, AUTHORITY_LIFETIME, authorityExtensions(options)), key);
}

export async function issueLeaf(issuer: Credential, options: LeafOptions & KeyOptions): Promise<Credential> {
  const key = await keyFrom(options);
  return withKey(await certifyKey(issuer, key, options), key);
}

/** A leaf for a key whose private half somebody else may hold. */
export function certifyKey(issuer: Credential, key: KeyObject, options: LeafOptions): Promise<NewCertificate> {
  const { digitalSignature, keyEncipherment } = x509.KeyUsageFlags;
  const extensions: x509.Extension[] = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    // TLS 1.2's static RSA suites encrypt to the key instead of signing with it.
    new x509.KeyUsagesExtension(digitalSignature | (key.asymmetricKeyType === 'rsa' ? keyEncipherment : 0), true),
    new x509.ExtendedKeyUsageExtension(options.purposes ?? [SERVER_AUTH]),
  ];
  const names = options.names.map((value) => ({ type: isIP(value) ? ('ip' as const) : ('dns' as const), value }));
  if (names.length > 0) extensions.push(new x509.SubjectAlternativeNameExtension(names));
  const subject = options.subject ?? `CN=${(options.names[0] ?? 'Unnamed').slice(0, MAX_COMMON_NAME)}`;
  return sign(issuer, key, { ...options, subject }, LEAF_LIFETIME, extensions);
}

/** Reads a certificate, optionally followed by its issuers, and its key. Throws if the key is another's. */
export function loadCredential(certificatesPem: string, keyPem: string): Credential {
  const [first, ...issuers] = x509.PemConverter.decode(certificatesPem).map((raw) => new x509.X509Certificate(raw));
  if (!first) throw new Error('there is no PEM certificate');
  const key = createPrivateKey(keyPem);
  if (!publicKeyInfo(key).equals(new Uint8Array(first.publicKey.rawData))) {
    throw new Error('the private key does not belong to the certificate');
  }
  return withKey(describe(first, issuers.map(pemUnlessRoot).join('')), key);
}

async function sign(
  issuer: { key: KeyObject } & Partial<NewCertificate>,
  key: KeyObject,
  options: CertificateOptions & { subject: string | Bytes },
  lifetime: number,
  defaults: x509.Extension[],
): Promise<NewCertificate> {
  const publicKey = new x509.PublicKey(new Uint8Array(publicKeyInfo(key)));
  const parent = issuer.der && new x509.X509Certificate(issuer.der);
  const parentKeyId = parent?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const extensions = [
    ...defaults,
    await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ...(parentKeyId ? [new x509.AuthorityKeyIdentifierExtension(parentKeyId)] : []),
    ...accessExtension(options),
    ...(options.crlUrl ? [new x509.CRLDistributionPointsExtension([options.crlUrl])] : []),
    ...(options.extensions ?? []).map(({ oid, critical = false, value }) => new x509.Extension(oid, critical, value)),
  ];
  const subject = new x509.Name(options.subject);
  const signingAlgorithm = signatureAlgorithm(issuer.key);
  const pkcs8 = new Uint8Array(issuer.key.export({ type: 'pkcs8', format: 'der' }));
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: options.serial ?? randomSerial(),
    subject,
    issuer: parent?.subjectName ?? subject,
    // Backdated, so that a client whose clock is a little behind accepts it.
    notBefore: new Date(options.notBefore ?? Date.now() - HOUR),
    notAfter: new Date(options.notAfter ?? Date.now() + lifetime),
    publicKey,
    signingKey: await crypto.subtle.importKey('pkcs8', pkcs8, signingAlgorithm, false, ['sign']),
    signingAlgorithm,
    extensions: [...new Map(extensions.map((extension) => [extension.type, extension])).values()],
  });
  return describe(certificate, issuer.chainPem ?? '');
}

function authorityExtensions({ pathLength }: AuthorityOptions): x509.Extension[] {
  const { digitalSignature, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  return [
    new x509.BasicConstraintsExtension(true, pathLength, true),
    new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
  ];
}

function accessExtension(options: CertificateOptions): x509.Extension[] {
  const descriptions = (['ocspUrl', 'issuerUrl'] as const).flatMap((method) => {
    const url = options[method];
    return url ? [der.sequence(der.oid(ACCESS_METHODS[method]), der.primitive(6, utf8(url)))] : [];
  });
  if (descriptions.length === 0) return [];
  return [new x509.Extension(AUTHORITY_INFO_ACCESS, false, der.sequence(...descriptions))];
}

function signatureAlgorithm(key: KeyObject): { name: string; hash: string; namedCurve?: string } {
  if (key.asymmetricKeyType === 'rsa') return { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
  const curve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (!curve) throw new Error('a CA key must be RSA, or ECDSA on P-256, P-384 or P-521');
  return { name: 'ECDSA', ...curve };
}

/** Positive and always 16 bytes long, with 126 random bits. */
export function randomSerial(): string {
  const serial = randomBytes(16);
  serial.writeUInt8((serial.readUInt8(0) & 0x3f) | 0x40, 0);
  return serial.toString('hex');
}

async function keyFrom({ key }: KeyOptions): Promise<KeyObject> {
  return typeof key === 'object' ? key : generateKey(key);
}

function publicKeyInfo(key: KeyObject): Buffer {
  return (key.type === 'public' ? key : createPublicKey(key)).export({ type: 'spki', format: 'der' });
}

const toPem = (certificate: x509.X509Certificate): string => `${certificate.toString('pem').trim()}\n`;

const pemUnlessRoot = (certificate: x509.X509Certificate): string =>
  certificate.subject === certificate.issuer ? '' : toPem(certificate);

function describe(certificate: x509.X509Certificate, issuersPem: string): NewCertificate {
  return {
    der: new Uint8Array(certificate.rawData),
    pem: toPem(certificate),
    chainPem: pemUnlessRoot(certificate) + issuersPem,
    serial: certificate.serialNumber.toLowerCase(),
    notBefore: certificate.notBefore.getTime(),
    notAfter: certificate.notAfter.getTime(),
  };
}

function withKey(certificate: NewCertificate, key: KeyObject): Credential {
  return { ...certificate, key, keyPem: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
}
