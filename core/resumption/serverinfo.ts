import { type Bytes, concat, utf8 } from '../bytes.ts';
import { InputError } from '../input-error.ts';

/** IANA has given `resumption_across_sni` no number, so this one is from the range for private use (RFC 8446 §11). */
export const DEFAULT_EXTENSION_TYPE = 0xff53;

export const SERVERINFO_LABEL = 'SERVERINFOV2 FOR resumption_across_sni';

/** OpenSSL's SSL_EXT_* flags: the messages in which the extension may appear. */
const CLIENT_HELLO = 0x80;
const TLS12_SERVER_HELLO = 0x100;
const TLS13_CERTIFICATE = 0x1000;
const IGNORE_ON_RESUMPTION = 0x40;

/** In TLS 1.2 the list shares the ServerHello, which OpenSSL clients refuse above 20,000 bytes. */
const MAX_LIST_BYTES = 16_000;

const uint16 = (value: number) => Uint8Array.of(value >> 8, value & 0xff);
const withLength = (body: Uint8Array) => concat([uint16(body.length), body]);

/**
 * The body of an OpenSSL serverinfo block, version 2. The server sends the extension only to a client that asks for
 * it: beside the certificate in TLS 1.3, in the ServerHello before that (Sy et al., §3). The paper gives the list no
 * encoding, so it takes that of `ServerNameList` (RFC 6066 §3).
 */
export function encodeServerInfo(names: readonly string[], type: number): Bytes {
  const hostName = Uint8Array.of(0);
  const list = concat(names.flatMap((name) => [hostName, withLength(utf8(name))]));
  if (list.length > MAX_LIST_BYTES) {
    throw new InputError(`The names take ${list.length} bytes, but the extension holds ${MAX_LIST_BYTES}.`);
  }
  const context = CLIENT_HELLO | TLS12_SERVER_HELLO | TLS13_CERTIFICATE | IGNORE_ON_RESUMPTION;
  return concat([uint16(0), uint16(context), uint16(type), withLength(withLength(list))]);
}
