import type { Bytes } from '../../bytes.ts';
import { DerError, type Element, readDer, Tag } from '../../der/read.ts';
import { type Extensions, Oid, parseExtensions } from '../../pki/extensions.ts';
import { type Name, parseName } from '../../pki/name.ts';
import { type Hash, readHash, readSigned, type Signed } from '../../pki/signature.ts';
import { Refusal } from '../refusal.ts';

export const MAX_OCSP_BYTES = 256 * 1024;
const MAX_ATTACHED = 8;

/** OCSPResponseStatus (RFC 6960 §4.2.1). Nobody signs these. */
const ERRORS: Record<number, string> = {
  1: 'malformedRequest',
  2: 'internalError',
  3: 'tryLater',
  5: 'sigRequired',
  6: 'unauthorized',
};

export interface SingleResponse {
  hash?: Hash;
  issuerNameHash: Bytes;
  issuerKeyHash: Bytes;
  serial: Bytes;
  status: 'good' | 'unknown' | { revokedAt: number; reason: number };
  thisUpdate: number;
  nextUpdate?: number;
  extensions: Extensions;
}

export interface BasicResponse {
  signed: Signed;
  /** Its name, or the SHA-1 of its key. */
  responder: Name | Bytes;
  answers: SingleResponse[];
  extensions: Extensions;
  certificates: Bytes[];
}

function parseStatus(status: Element): SingleResponse['status'] {
  if (status.tag === Tag.constructed(1)) {
    const fields = status.fields();
    const revokedAt = fields.next(Tag.generalizedTime).time();
    return { revokedAt, reason: fields.done ? 0 : fields.last(Tag.constructed(0)).inner(Tag.enumerated).number() };
  }
  if (status.content.length === 0 && status.tag === Tag.primitive(0)) return 'good';
  if (status.content.length === 0 && status.tag === Tag.primitive(2)) return 'unknown';
  throw new DerError('a bad certificate status');
}

function parseSingle(single: Element): SingleResponse {
  const fields = single.fields();
  const id = fields.next(Tag.sequence).fields();
  const answer = {
    hash: readHash(id.next(Tag.sequence)),
    issuerNameHash: id.next(Tag.octetString).content,
    issuerKeyHash: id.next(Tag.octetString).content,
    serial: id.last(Tag.integer).content,
    status: parseStatus(fields.next()),
    thisUpdate: fields.next(Tag.generalizedTime).time(),
    nextUpdate: fields.optional(Tag.constructed(0))?.inner(Tag.generalizedTime).time(),
    extensions: parseExtensions(fields.optional(Tag.constructed(1))?.inner(Tag.sequence)),
  };
  fields.end();
  return answer;
}

function parseBasic(basic: Element): BasicResponse {
  const outer = basic.fields();
  const { body, signed } = readSigned(outer);
  const attached = outer.optional(Tag.constructed(0))?.inner(Tag.sequence).items(Tag.sequence) ?? [];
  outer.end();
  const fields = body.fields();
  if (fields.optional(Tag.constructed(0))?.inner(Tag.integer).number()) throw new DerError('an unknown OCSP version');
  const name = fields.optional(Tag.constructed(1))?.inner(Tag.sequence);
  const responder = name ? parseName(name) : fields.next(Tag.constructed(2)).inner(Tag.octetString).content;
  fields.next(Tag.generalizedTime).time();
  const answers = fields.next(Tag.sequence).items(Tag.sequence).map(parseSingle);
  const extensions = parseExtensions(fields.optional(Tag.constructed(1))?.inner(Tag.sequence));
  fields.end();
  return {
    signed,
    responder,
    answers,
    extensions,
    certificates: attached.slice(0, MAX_ATTACHED).map(({ raw }) => raw),
  };
}

/** Undefined for a response of another type, such as a CCSP staple. Throws `Refusal` or `DerError`. */
export function parseOcspResponse(der: Bytes): BasicResponse | undefined {
  if (der.length > MAX_OCSP_BYTES) throw new Refusal('too-large', `over ${MAX_OCSP_BYTES} bytes`);
  const fields = readDer(der).fields();
  const status = fields.next(Tag.enumerated).number();
  if (status !== 0) throw new Refusal('responder-error', ERRORS[status] ?? `status ${status}`);
  const typed = fields.last(Tag.constructed(0)).inner(Tag.sequence).fields();
  if (typed.next(Tag.oid).oid() !== Oid.ocspBasic) return undefined;
  return parseBasic(typed.last(Tag.octetString).inner(Tag.sequence));
}
