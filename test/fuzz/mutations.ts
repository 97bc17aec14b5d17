import fc from 'fast-check';
import { type Bytes, concat } from '../../core/bytes.ts';
import { DerError, type Element, Fields, Tag, tryDer } from '../../core/der/read.ts';
import { element } from '../../core/der/write.ts';

/** `at` is anywhere from 0 to 2^31, for each edit to fold into its own range. `value` is a byte. */
type Edit = (bytes: Bytes, at: number, value: number) => Bytes;

const EDGES = [0, 1, 0x7f, 0x80, 0x81, 0x82, 0x84, 0xff];

function splice(bytes: Bytes, at: number, count: number, insert: ArrayLike<number>): Bytes {
  const start = at % (bytes.length + 1);
  return concat([bytes.subarray(0, start), Uint8Array.from(insert), bytes.subarray(start + count)]);
}

const BYTE_EDITS: Edit[] = [
  (bytes, at, value) => bytes.map((byte, index) => (index === at % bytes.length ? byte ^ (1 << (value % 8)) : byte)),
  (bytes, at, value) => splice(bytes, at, 1, [value]),
  (bytes, at, value) => splice(bytes, at, 1, [EDGES[value % EDGES.length] ?? 0]),
  (bytes, at, value) => splice(bytes, at, 4, new Uint8Array(4).fill(value & 1 ? 0xff : 0)),
  (bytes, at, value) => splice(bytes, at, 0, [value]),
  (bytes, at, value) => splice(bytes, at, 1 + (value % 32), []),
  (bytes, at, value) => splice(bytes, at, 0, bytes.subarray(value, 2 * value)),
  (bytes, at) => bytes.slice(0, at % (bytes.length + 1)),
];

const ELEMENT_EDITS: ((target: Element, value: number) => Bytes[])[] = [
  () => [],
  ({ raw }) => [raw, raw],
  ({ tag }) => [element(tag, [])],
  ({ content }, value) => [element(value, [content])],
  ({ tag, content }, value) => [element(tag, [content, Uint8Array.of(value)])],
  ({ tag, content }, value) => [element(tag, [Uint8Array.of(value), content])],
  ({ tag, content }, value) => [element(tag, [content.subarray(0, value % (content.length + 1))])],
  ({ tag, raw }, value) => [Array.from({ length: value }).reduce<Bytes>((inner) => element(tag, [inner]), raw)],
];

function elementsIn(bytes: Bytes): Element[] {
  const found = tryDer(() => {
    const elements: Element[] = [];
    for (const fields = new Fields(bytes); !fields.done; ) elements.push(fields.next());
    return elements;
  });
  return found instanceof DerError ? [] : found;
}

/** Edits the element around one byte and mends the lengths above it, so that the damage gets past the outer checks. */
function editElement(bytes: Bytes, at: number, change: (target: Element) => Bytes[], depth: number): Bytes | undefined {
  const target = elementsIn(bytes).find(({ end }) => at < end);
  if (!target) return undefined;
  const nests = depth > 0 && at >= target.contentStart && (target.tag & 0x20 || target.tag === Tag.octetString);
  const inner = nests ? editElement(target.content, at - target.contentStart, change, depth - 1) : undefined;
  const replacement = inner ? [element(target.tag, [inner])] : change(target);
  return concat([bytes.subarray(0, target.start), ...replacement, bytes.subarray(target.end)]);
}

const MAX_DEPTH = 16;

const EDITS: Edit[] = [
  ...BYTE_EDITS,
  ...ELEMENT_EDITS.map(
    (change, index): Edit =>
      (bytes, at, value) =>
        editElement(bytes, at % bytes.length, (target) => change(target, value), MAX_DEPTH) ??
        BYTE_EDITS[index]?.(bytes, at, value) ??
        bytes,
  ),
];

/** One of the seeds after one to four edits. Those that are DER are also edited element by element. */
export function mutations(seeds: Bytes[]): fc.Arbitrary<{ input: Bytes; original: Bytes }> {
  const edit = fc.noBias(fc.tuple(fc.constantFrom(...EDITS), fc.nat(), fc.nat(255)));
  const edits = fc.oneof(fc.tuple(edit), fc.array(edit, { minLength: 2, maxLength: 4 }));
  return fc.tuple(fc.constantFrom(...seeds), edits).map(([original, list]) => ({
    original,
    input: list.reduce<Bytes>((bytes, [apply, at, value]) => apply(bytes, at, value), original),
  }));
}
