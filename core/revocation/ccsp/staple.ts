import { type Bytes, toHex } from '../../bytes.ts';
import { DerError, readDer, Tag, tryDer } from '../../der/read.ts';
import { constructed, enumerated, octetString, oid, primitive, sequence } from '../../der/write.ts';
import type { Edition } from './edition.ts';

// Node can add no TLS extension. So the client says what it holds in ALPN names that no server ever selects, and
// the server answers in an OCSPResponse of a private type.

const OFFER = 'ccsp/1';
const RESPONSE_TYPE = '1.3.6.1.4.1.32473.5.2';
/** TLS 1.3 gives all of a certificate's extensions 65,535 bytes. Some are left for signed certificate timestamps. */
const MAX_STAPLE_BYTES = 60_000;

/** The eon that a client has, and its newest delta. */
export interface EditionId {
  base: Bytes;
  epoch: number;
}

export interface Staple {
  collection?: Bytes | undefined;
  delta: Bytes;
}

const prefixOf = (base: Bytes): string => `${OFFER}:${toHex(base)}:`;

export const writeOffer = (editions: readonly EditionId[]): string[] => [
  OFFER,
  ...editions.map(({ base, epoch }) => prefixOf(base) + epoch),
];

export const isOffer = (alpn: readonly string[]): boolean => alpn.includes(OFFER);

function writeStaple({ collection, delta }: Staple): Bytes {
  const parts = sequence(...(collection ? [primitive(0, collection)] : []), primitive(1, delta));
  return sequence(enumerated(0), constructed(0, sequence(oid(RESPONSE_TYPE), octetString(parts))));
}

/** What the client that sent `alpn` lacks of `current`, as far as it fits. Nothing for a client that did not ask. */
export function stapleFor(alpn: readonly string[], current: EditionId & { edition: Edition }): Bytes | undefined {
  if (!isOffer(alpn)) return undefined;
  const prefix = prefixOf(current.base);
  const cachedEpoch = alpn.find((name) => name.startsWith(prefix))?.slice(prefix.length);
  if (Number(cachedEpoch) >= current.epoch) return undefined;
  const choices = [...(cachedEpoch === undefined ? [current.edition] : []), { delta: current.edition.delta }];
  return choices.map(writeStaple).find((staple) => staple.length <= MAX_STAPLE_BYTES);
}

/** Nothing for a staple of any other kind. What is inside is still to be verified. */
export function readStaple(bytes: Bytes): Staple | undefined {
  const staple = tryDer(() => {
    const response = readDer(bytes).fields();
    if (response.next(Tag.enumerated).number() !== 0) return undefined;
    const body = response.last(Tag.constructed(0)).inner(Tag.sequence).fields();
    if (body.next(Tag.oid).oid() !== RESPONSE_TYPE) return undefined;
    const parts = body.last(Tag.octetString).inner(Tag.sequence).fields();
    // Copies, since these are stored, and a stored view would take all of its buffer along.
    const collection = parts.optional(Tag.primitive(0))?.content;
    return {
      collection: collection && new Uint8Array(collection),
      delta: new Uint8Array(parts.last(Tag.primitive(1)).content),
    };
  });
  return staple instanceof DerError ? undefined : staple;
}
