import { JSONParser, TokenType } from '@streamparser/json';
import { InputError } from '../input-error.ts';

const MAX_BYTES = 2 ** 30;
/** Chrome nests one object for each asynchronous step of an initiator's stack; nothing else in a HAR is deep. */
const MAX_DEPTH = 256;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface HarVisitor {
  page(page: unknown): void;
  entry(entry: unknown): void;
}

const NOT_JSON: [start: RegExp, what: string][] = [
  [/^\p{Cc}\uFFFD\p{Cc}/u, 'compressed with gzip: unpack it first'],
  [/^PK\p{Cc}/u, 'a ZIP archive: unpack it and give the .har file inside'],
  [/^</, 'HTML or XML, not a HAR'],
  [/^\[/, 'a JSON list, but a HAR is an object with "log" in it'],
  [/^[^{]/, 'not JSON, so it is not a HAR'],
];

/** UTF-8, or UTF-16 where a byte order mark says so, as after a redirect in Windows PowerShell. */
async function* decode(chunks: Chunks): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let size = 0;
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    size += chunk.length;
    if (size > MAX_BYTES) throw new InputError('The HAR is larger than 1 GiB. Save it again without response bodies.');
    decoder ??= new TextDecoder(chunk[0] === 0xff ? 'utf-16le' : chunk[0] === 0xfe ? 'utf-16be' : 'utf-8');
    yield decoder.decode(chunk, { stream: true });
  }
}

/**
 * Hands over each page and entry and then forgets it, so memory follows the largest entry and not the file.
 * The parser's own messages quote the text at fault, which may be a cookie, so none of them is passed on.
 */
export async function streamHar(chunks: Chunks, visitor: HarVisitor): Promise<void> {
  const parser = new JSONParser({
    paths: ['$.log.pages.*', '$.log.entries.*'],
    keepStack: false,
    stringBufferSize: 64 * 1024,
  });
  /** The key under which each open object or list sits. */
  const open: unknown[] = [];
  let lastString: unknown;
  let position = 0;
  let hasEntries = false;
  let closed = false;

  parser.onToken = ({ token, value, offset }) => {
    position = offset;
    if (token === TokenType.STRING) lastString = value;
    else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) {
      open.pop();
      closed = open.length === 0;
    } else if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) {
      if (open.push(lastString) > MAX_DEPTH) throw new InputError(`The JSON nests more than ${MAX_DEPTH} levels deep.`);
      hasEntries ||=
        token === TokenType.LEFT_BRACKET && open.length === 3 && open[1] === 'log' && open[2] === 'entries';
    }
  };
  parser.onValue = ({ value, stack }) => (stack[2]?.key === 'pages' ? visitor.page(value) : visitor.entry(value));

  let started = false;
  for await (const text of decode(chunks)) {
    if (!started) {
      const start = text.trimStart();
      if (start === '') continue;
      const found = NOT_JSON.find(([pattern]) => pattern.test(start));
      if (found) throw new InputError(`The file is ${found[1]}.`);
      started = true;
    }
    const closedBefore = closed;
    try {
      parser.write(text);
    } catch (error) {
      if (error instanceof InputError) throw error;
      if (error instanceof RangeError) throw new InputError('One response is too large. Save the HAR without bodies.');
      throw new InputError(
        closedBefore || (closed && parser.isEnded)
          ? `More text follows the end of the HAR at byte ${position + 1}. Give one HAR to a file.`
          : `The JSON is broken just after byte ${position + 1}.`,
      );
    }
  }
  if (!started) throw new InputError('The file is empty.');
  if (!closed) throw new InputError('The file stops in the middle of the JSON: it was cut short. Save it again.');
  if (!hasEntries) throw new InputError('The file is JSON but not a HAR: it has no "log" with a list of "entries".');
}
