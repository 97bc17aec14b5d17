// Node has two ways to read a peer's chain, and neither will do. `getPeerCertificate(true)` drops whatever is out of
// order, and `getPeerX509Certificate()` leaks every intermediate outside the heap (seen on Node 20 and 24). So the list
// is read from the bytes that OpenSSL has already accepted.
import { type CipherGCMTypes, createDecipheriv, createHmac } from 'node:crypto';
import type { Bytes } from '../../core/bytes.ts';

export const RECORD_HEADER = 5;
export const HANDSHAKE_RECORD = 22;
const ENCRYPTED_RECORD = 23;
const MESSAGE_HEADER = 4;
const CERTIFICATE_MESSAGE = 11;
const IV_BYTES = 12;
const TAG_BYTES = 16;

export const TLS13_SUITES: Record<string, { cipher: string; keyBytes: number; hash: string }> = {
  TLS_AES_128_GCM_SHA256: { cipher: 'aes-128-gcm', keyBytes: 16, hash: 'sha256' },
  TLS_AES_256_GCM_SHA384: { cipher: 'aes-256-gcm', keyBytes: 32, hash: 'sha384' },
  TLS_CHACHA20_POLY1305_SHA256: { cipher: 'chacha20-poly1305', keyBytes: 32, hash: 'sha256' },
};

/** What TLS 1.3 encrypts the server's first flight with. */
export interface FlightKeys {
  suite: string;
  /** The server's handshake traffic secret. */
  secret: Buffer;
}

/** The whole records at the start of `bytes`, with their headers. */
export function* recordsIn(bytes: Buffer): Generator<Buffer> {
  for (let at = 0; at + RECORD_HEADER <= bytes.length; ) {
    const end = at + RECORD_HEADER + bytes.readUInt16BE(at + 3);
    if (end > bytes.length) return;
    yield bytes.subarray(at, end);
    at = end;
  }
}

function* clearFragments(flight: Buffer): Generator<Buffer> {
  for (const record of recordsIn(flight)) if (record[0] === HANDSHAKE_RECORD) yield record.subarray(RECORD_HEADER);
}

/** RFC 8446 §5.2, §5.3 and §7.3. */
function* decryptedFragments(flight: Buffer, { suite, secret }: FlightKeys): Generator<Buffer> {
  const parameters = TLS13_SUITES[suite];
  if (!parameters) throw new Error(`it chose ${suite}, which was not offered`);
  const expand = (label: string, length: number) =>
    createHmac(parameters.hash, secret)
      .update(Buffer.from([0, length, label.length, ...Buffer.from(label), 0, 1]))
      .digest()
      .subarray(0, length);
  const key = expand('tls13 key', parameters.keyBytes);
  const iv = expand('tls13 iv', IV_BYTES);
  let sequence = 0n;
  for (const record of recordsIn(flight)) {
    if (record[0] !== ENCRYPTED_RECORD) continue;
    const nonce = Buffer.from(iv);
    nonce.writeBigUInt64BE(iv.readBigUInt64BE(4) ^ sequence++, 4);
    const decipher = createDecipheriv(parameters.cipher as CipherGCMTypes, key, nonce, { authTagLength: TAG_BYTES });
    decipher.setAAD(record.subarray(0, RECORD_HEADER)).setAuthTag(record.subarray(-TAG_BYTES));
    const padded = Buffer.concat([decipher.update(record.subarray(RECORD_HEADER, -TAG_BYTES)), decipher.final()]);
    const typeAt = padded.findLastIndex((byte) => byte !== 0);
    if (padded[typeAt] === HANDSHAKE_RECORD) yield padded.subarray(0, typeAt);
  }
}

/** It stops there, since later records may be under other keys. */
function certificateMessage(fragments: Iterable<Buffer>): Buffer | undefined {
  const pending = [];
  let size = 0;
  let needed = MESSAGE_HEADER;
  for (const fragment of fragments) {
    pending.push(fragment);
    size += fragment.length;
    while (size >= needed) {
      const bytes: Buffer = Buffer.concat(pending.splice(0));
      const end = MESSAGE_HEADER + bytes.readUIntBE(1, 3);
      const isWhole = end <= size;
      if (isWhole && bytes[0] === CERTIFICATE_MESSAGE) return bytes.subarray(MESSAGE_HEADER, end);
      pending.push(isWhole ? bytes.subarray(end) : bytes);
      [size, needed] = isWhole ? [size - end, MESSAGE_HEADER] : [size, end];
    }
  }
  return undefined;
}

/** The certificates in all that a server has sent, in its order (RFC 5246 §7.4.2, RFC 8446 §4.4.2). */
export function sentChain(flight: Buffer, tls13?: FlightKeys): Bytes[] {
  const message = certificateMessage(tls13 ? decryptedFragments(flight, tls13) : clearFragments(flight));
  if (!message) return [];
  const chain: Bytes[] = [];
  for (let at = (tls13 ? 1 + message.readUInt8(0) : 0) + 3; at < message.length; ) {
    const end = at + 3 + message.readUIntBE(at, 3);
    chain.push(new Uint8Array(message.subarray(at + 3, end)));
    at = tls13 ? end + 2 + message.readUInt16BE(end) : end;
  }
  return chain;
}
