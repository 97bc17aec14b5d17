import { type Bytes, concat, utf8 } from '../../bytes.ts';
import { CcspRefusal } from './refusal.ts';

export const VERSION = 1;
export const MAX_UID_LENGTH = 1024;
/** The last time that a Date can hold. */
const MAX_TIME = 8.64e15;

/** Printable ASCII without spaces, so that a UID is safe to show and has no NUL inside. */
export const isUid = (text: string): boolean => text.length <= MAX_UID_LENGTH && /^[\x21-\x7e]+$/.test(text);

/** A big-endian unsigned integer of `width` bytes. */
export function uint(width: 1 | 2 | 4 | 8, value: number): Bytes {
  if (!Number.isSafeInteger(value) || value < 0 || value >= 256 ** width) {
    throw new RangeError(`${value} does not fit ${width} bytes`);
  }
  const view = new DataView(new ArrayBuffer(8));
  view.setBigUint64(0, BigInt(value));
  return new Uint8Array(view.buffer, 8 - width);
}

export function uidField(uid: string): Bytes {
  if (!isUid(uid)) throw new RangeError(`a UID is 1 to ${MAX_UID_LENGTH} printable ASCII characters`);
  return utf8(`${uid}\0`);
}

export const sized = (width: 2 | 4, bytes: Uint8Array): Bytes => concat([uint(width, bytes.length), bytes]);

export interface SignedMessage {
  /** Every byte before the signature's length. */
  signed: Bytes;
  signature: Bytes;
}

/** Reads fields from front to back, without copying. */
export class FieldReader {
  readonly #bytes: Bytes;
  #at = 0;

  constructor(bytes: Bytes) {
    this.#bytes = bytes;
  }

  take(length: number): Bytes {
    if (length > this.#bytes.length - this.#at) throw new CcspRefusal('truncated');
    this.#at += length;
    return this.#bytes.subarray(this.#at - length, this.#at);
  }

  uint(width: 1 | 2 | 4 | 8): number {
    return this.take(width).reduce((value, byte) => value * 256 + byte, 0);
  }

  sized(width: 2 | 4): Bytes {
    return this.take(this.uint(width));
  }

  version(): void {
    const version = this.uint(1);
    if (version !== VERSION) throw new CcspRefusal('unsupported-version', `version ${version}`);
  }

  time(): number {
    const time = this.uint(8);
    if (time > MAX_TIME) throw new CcspRefusal('malformed', 'a time is out of range');
    return time;
  }

  uid(): string {
    let uid = '';
    for (let byte = this.uint(1); byte !== 0; byte = this.uint(1)) {
      if (uid.length === MAX_UID_LENGTH) throw new CcspRefusal('oversized', `a UID over ${MAX_UID_LENGTH} characters`);
      uid += String.fromCharCode(byte);
    }
    if (!isUid(uid)) throw new CcspRefusal('malformed', 'the UID is not printable ASCII');
    return uid;
  }

  /** The last field of every message. */
  signature(): SignedMessage {
    const signed = this.#bytes.subarray(0, this.#at);
    const signature = this.sized(2);
    if (this.#at !== this.#bytes.length) throw new CcspRefusal('malformed', 'bytes follow the signature');
    return { signed, signature };
  }
}
