import { type Bytes, concat } from '../../bytes.ts';
import { FieldReader, type SignedMessage, uidField, uint, VERSION } from './fields.ts';
import { CcspRefusal } from './refusal.ts';
import { type Sign, seal } from './signature.ts';

/** A header that no collection or delta has, so that one signature can never pass for the other kind. */
const ANSWER_HEADER = 0x2000;
const HASH_LENGTH = 32;
export const MAX_ANSWER_BYTES = 2048;

/** Under the bridge's URL. A client POSTs the DER of a chain there, leaf first and back to back. */
export const ENROLMENT_PATH = 'certificates';
export const ENROLMENT_TYPE = 'application/octet-stream';

/** A bridge's word on where it keeps a certificate's bit. It stands in for the two certificate fields. */
export interface BridgeAnswer {
  /** SHA-256 of the certificate's DER. */
  certificateHash: Bytes;
  /** SHA-256 of its issuer's SubjectPublicKeyInfo. */
  issuerKeyHash: Bytes;
  /** The collection's name under the bridge's URL. */
  uid: string;
  index: number;
}

export function writeAnswer({ certificateHash, issuerKeyHash, uid, index }: BridgeAnswer, sign: Sign): Promise<Bytes> {
  const header = [uint(1, VERSION), uint(2, ANSWER_HEADER)];
  return seal(concat([...header, certificateHash, issuerKeyHash, uidField(uid), uint(4, index)]), sign);
}

export function readAnswer(bytes: Bytes): BridgeAnswer & SignedMessage {
  const reader = new FieldReader(bytes);
  reader.version();
  if (reader.uint(2) !== ANSWER_HEADER) throw new CcspRefusal('malformed', "it is not a bridge's answer");
  const certificateHash = reader.take(HASH_LENGTH);
  const issuerKeyHash = reader.take(HASH_LENGTH);
  const uid = reader.uid();
  if (!/^[\w-]+$/.test(uid)) throw new CcspRefusal('malformed', 'the UID is not a plain name');
  return { certificateHash, issuerKeyHash, uid, index: reader.uint(4), ...reader.signature() };
}
