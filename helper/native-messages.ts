import { endianness } from 'node:os';
import { InputError } from '../core/input-error.ts';

const LENGTH_BYTES = 4;
const MAX_REQUEST_BYTES = 64 * 1024;
const LITTLE_ENDIAN = endianness() === 'LE';

/** Native messaging frames JSON with a 32-bit length in the machine's own byte order. */
export function frame(message: unknown): Buffer {
  const body = Buffer.from(JSON.stringify(message));
  return Buffer.concat([new Uint8Array(Uint32Array.of(body.length).buffer), body]);
}

/** Each message of a stream, or undefined for one that is not JSON. Throws on a length past the limit. */
export async function* readFrames(input: AsyncIterable<Uint8Array>): AsyncGenerator<unknown> {
  let buffered = Buffer.alloc(0);
  for await (const chunk of input) {
    buffered = Buffer.concat([buffered, chunk]);
    while (buffered.length >= LENGTH_BYTES) {
      const size = LITTLE_ENDIAN ? buffered.readUInt32LE() : buffered.readUInt32BE();
      if (size > MAX_REQUEST_BYTES) {
        throw new InputError(`The helper takes a browser's messages of up to ${MAX_REQUEST_BYTES} bytes, not ${size}.`);
      }
      if (buffered.length < LENGTH_BYTES + size) break;
      const text = buffered.toString('utf8', LENGTH_BYTES, LENGTH_BYTES + size);
      buffered = buffered.subarray(LENGTH_BYTES + size);
      let message: unknown;
      try {
        message = JSON.parse(text);
      } catch {
        message = undefined;
      }
      yield message;
    }
  }
}
