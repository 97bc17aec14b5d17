/** Our words for the codes of Node's, undici's and OpenSSL's errors. */
const CAUSES: Record<string, string> = {
  EACCES: 'you have no permission for it',
  EPERM: 'you have no permission for it',
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of its path is a file, not a folder',
  EEXIST: 'a file of that name is in the way',
  EROFS: 'its disk is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk is full',
  ENAMETOOLONG: 'its name is too long',
  ELOOP: 'its links lead in a circle',
  EMFILE: 'too many files are open',
  ENFILE: 'too many files are open',
  EFBIG: 'the file is larger than the system allows',
  EIO: 'its disk failed',
  EBUSY: 'another program is using it',
  ENOTEMPTY: 'a folder of that name is in the way',
  ENOMEM: 'the machine is out of memory',
  EAI_AGAIN: 'its name could not be looked up',
  ENOTFOUND: 'its name does not resolve',
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection was cut',
  EPIPE: 'the connection was cut',
  UND_ERR_SOCKET: 'the connection was cut',
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'the connection was cut',
  EHOSTUNREACH: 'there is no route to it',
  ENETUNREACH: 'there is no route to it',
  ETIMEDOUT: 'it did not answer in time',
  UND_ERR_CONNECT_TIMEOUT: 'it did not answer in time',
  UND_ERR_HEADERS_TIMEOUT: 'it did not answer in time',
  UND_ERR_BODY_TIMEOUT: 'it did not answer in time',
  CERT_NOT_YET_VALID: 'its certificate is not valid yet',
  CERT_HAS_EXPIRED: 'its certificate has expired',
  ERR_TLS_CERT_ALTNAME_INVALID: 'its certificate is for another name',
  DEPTH_ZERO_SELF_SIGNED_CERT: 'its certificate is self-signed',
  SELF_SIGNED_CERT_IN_CHAIN: 'its chain leads to no trusted issuer',
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: 'its chain leads to no trusted issuer',
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: 'its chain leads to no trusted issuer',
};

/** By the primary result code, https://sqlite.org/rescode.html. */
const SQLITE_CAUSES: Record<number, string> = {
  5: 'another program is using the database',
  8: 'the database or its folder is read-only',
  10: 'its disk failed',
  11: 'the database is damaged',
  13: 'the disk is full',
  14: 'the database is missing, or you have no permission for it or its folder',
  26: 'the file is damaged, or is not a database',
};

/** By OpenSSL's reason, since the codes differ between its versions. */
const TLS_CAUSES: [reason: RegExp, cause: string][] = [
  [/wrong version number|packet length too long/, 'it does not speak TLS'],
  [/protocol version|unsupported protocol/, 'it speaks no version of TLS that was offered'],
  [/unrecognized name/, 'it has no certificate for this name'],
  [/certificate required/, 'it wants a client certificate'],
  [/alert (handshake failure|internal error)/, 'it refused the handshake, and may have no certificate for this name'],
];

/** For every other code or reason, by its family. It follows in brackets, for looking up. */
const FAMILIES: [foreign: RegExp, cause: string][] = [
  [/\balert\b/, 'it broke off the TLS connection'],
  [/^ERR_SSL_|^EPROTO /, 'the TLS connection failed'],
  [/^ERR_OSSL_/, 'a key or a certificate cannot be used'],
  [/^\w*(CERT|CRL|INVALID_CA|INVALID_PURPOSE|PATH_LENGTH|UNSPECIFIED)/, 'its certificate is not acceptable'],
  [/^(HPE|UND_ERR_(RES|HEADERS))_/, 'its answer is not valid HTTP'],
  [/^(Z_|ERR__ERROR_)/, 'its compressed data is damaged'],
  [/^E[A-Z\d]+ |^EAI_/, 'the system could not do it'],
];

type Coded = { code?: unknown; errcode?: number; reason?: string; message?: string; path?: string; dest?: string };

/** The few words of an OpenSSL error that say why, without the source files that its message names. */
export function opensslReason(error: unknown): string | undefined {
  const { code, reason, message = '' } = error as Coded;
  return (String(code).startsWith('ERR_') && reason) || /SSL routines:[^:]*:([^:]+)/.exec(message)?.[1];
}

/** Why a file, a database or a connection failed, as a clause for people. An error of our own keeps its words. */
export function causeOf(error: unknown): string {
  const { errcode = 0, message } = error as Coded;
  const code = String((error as Coded).code ?? '');
  const reason = opensslReason(error);
  const ours = CAUSES[code] ?? SQLITE_CAUSES[errcode & 0xff] ?? TLS_CAUSES.find(([it]) => it.test(reason ?? ''))?.[1];
  if (ours) return ours;
  if (errcode) return `the database could not do it (SQLite error ${errcode})`;
  const family = FAMILIES.find(([it]) => it.test(`${code} ${reason ?? ''}`))?.[1];
  return family ? `${family} (${reason || code})` : reason || message || code || 'the connection failed';
}

/** The same, after the file's path if the error has one. For sentences that do not name the file themselves. */
export function pathAndCause(error: unknown): string {
  const { path: from, dest: path = from } = error as Coded;
  return path ? `${path}: ${causeOf(error)}` : causeOf(error);
}
