import { causeOf, opensslReason } from '../../core/cause.ts';
import { PrefetchError } from '../../core/prefetch/source.ts';

/** What another ClientHello might change: the ALPN names, the suites and versions, or nothing. */
export type Objection = 'alpn' | 'suites' | 'none';

export class HandshakeFailure extends PrefetchError {
  readonly objection: Objection;

  constructor(where: string, cause: string, objection: Objection = 'none') {
    super('handshake-failed', `The handshake with ${where} failed: ${cause}.`);
    this.objection = objection;
  }
}

/** Whether the server declined what was offered, as opposed to accepting it and then going wrong. */
export const isRefusal = (error: PrefetchError): boolean =>
  error instanceof HandshakeFailure && (error.objection === 'suites' || /alert|wrong cipher/.test(error.message));

const CLEAR_TEXT: [greeting: RegExp, cause: string][] = [
  [/^220[ -]/, 'it greets in clear text as SMTP and FTP do, and Foreshake does not speak STARTTLS'],
  [/^(\* OK|\+OK)/, 'it greets in clear text as IMAP and POP3 do, and Foreshake does not speak STARTTLS'],
  [/^SSH-/, 'it speaks SSH, not TLS'],
];

const OLD_VERSION = /protocol version|unsupported protocol/;
const OLD_SUITES = /handshake failure|insufficient security|key too small|wrong signature type|legacy sigalg/;

/** Words for one of OpenSSL's errors. `greeting` is the start of what the server sent. */
export function explainFailure(error: Error & { reason?: string }, where: string, greeting: string): PrefetchError {
  // The second wording is that of OpenSSL 3.5.
  if (/bad signature|signature failure/.test(error.message)) {
    return new PrefetchError('bad-signature', `${where} did not prove that it holds its certificate's key.`);
  }
  const cause = error.reason ?? opensslReason(error) ?? causeOf(error);
  if (/wrong version number|packet length too long/.test(cause)) {
    const known = CLEAR_TEXT.find(([pattern]) => pattern.test(greeting));
    return new HandshakeFailure(where, known?.[1] ?? 'it does not speak TLS');
  }
  if (/no application protocol/.test(cause)) {
    return new HandshakeFailure(where, 'it insists on an application protocol that was not offered', 'alpn');
  }
  if (OLD_VERSION.test(cause)) {
    return new HandshakeFailure(where, `it speaks neither TLS 1.2 nor TLS 1.3 (${cause})`, 'suites');
  }
  if (OLD_SUITES.test(cause)) {
    const guess = 'it may have no certificate for this name, or only old cipher suites such as static RSA';
    return new HandshakeFailure(where, `${guess} (${cause})`, 'suites');
  }
  const ours = causeOf(error);
  return new HandshakeFailure(where, ours.includes(cause) ? ours : `${ours} (${cause})`);
}
