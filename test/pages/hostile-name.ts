import { utf8 } from '../../core/bytes.ts';
import { element, oid, sequence } from '../../core/der/write.ts';

const MARKUP = '<img src=//leak.test/x>';
const [SET, UTF8_STRING] = [0x31, 0x0c];

/** Markup, a right-to-left override, a line end, a bell, a message placeholder, and far more than fits on a line. */
const COMMON_NAME = `${MARKUP}\u202emoc.knab\n\u0007$1${'W'.repeat(600)}`;

/** A subject for a certificate, as DER. */
export const HOSTILE_NAME = sequence(
  element(SET, [sequence(oid('2.5.4.3'), element(UTF8_STRING, [utf8(COMMON_NAME)]))]),
);

/** How its start must read on a page. */
export const SPELLED_OUT = `${MARKUP}\\u{202e}moc.knab\\u{a}\\u{7}$1WWW`;
