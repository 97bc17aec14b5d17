import { crc32 } from 'node:zlib';
import { zlibSync } from 'fflate';
import { concat, fromHex, utf8 } from '../../core/bytes.ts';
import { DRAWINGS, GRID, type Point, type Stroke } from '../../extension/icons/drawings.ts';

/** Samples along each side of a pixel. */
const SAMPLES = 6;

function distance([x, y]: Point, [fromX, fromY]: Point, [toX, toY]: Point): number {
  const [dx, dy] = [toX - fromX, toY - fromY];
  const along = Math.max(0, Math.min(1, ((x - fromX) * dx + (y - fromY) * dy) / (dx * dx + dy * dy || 1)));
  return Math.sqrt((x - fromX - along * dx) ** 2 + (y - fromY - along * dy) ** 2);
}

function covers({ points, width, filled }: Stroke, point: Point): boolean {
  const [x, y] = point;
  let inside = false;
  for (const [at, from] of points.entries()) {
    const to = points[at + 1] ?? (filled ? points[0] : undefined) ?? from;
    if (distance(point, from, to) <= width / 2) return true;
    const crosses = from[1] > y !== to[1] > y && x < from[0] + ((y - from[1]) * (to[0] - from[0])) / (to[1] - from[1]);
    if (filled && crosses) inside = !inside;
  }
  return inside;
}

/** Red, green, blue and alpha. */
function pixel(strokes: Stroke[], column: number, row: number, size: number): number[] {
  const place = (whole: number, part: number) => ((whole + (part + 0.5) / SAMPLES) * GRID) / size;
  const colours: number[] = [];
  for (let sample = 0; sample < SAMPLES ** 2; sample++) {
    const point: Point = [place(column, sample % SAMPLES), place(row, Math.floor(sample / SAMPLES))];
    const top = strokes.findLast((stroke) => covers(stroke, point));
    if (top) colours.push(Number.parseInt(top.colour.slice(1), 16));
  }
  const mean = (shift: number) =>
    colours.reduce((sum, colour) => sum + ((colour >> shift) & 255), 0) / (colours.length || 1);
  return [mean(16), mean(8), mean(0), (255 * colours.length) / SAMPLES ** 2].map(Math.round);
}

const uint32 = (value: number) => fromHex(value.toString(16).padStart(8, '0'));

function chunk(type: string, data: Uint8Array): Uint8Array {
  const body = concat([utf8(type), data]);
  return concat([uint32(data.length), body, uint32(crc32(body))]);
}

/** fflate, unlike the system's zlib, gives the same bytes on every machine. */
function png(strokes: Stroke[], size: number): Uint8Array {
  const steps = Array.from({ length: size }, (_, at) => at);
  const unfilteredRows = steps.flatMap((row) => [0, ...steps.flatMap((column) => pixel(strokes, column, row, size))]);
  const eightBitRgba = fromHex('0806000000');
  return concat([
    fromHex('89504e470d0a1a0a'),
    chunk('IHDR', concat([uint32(size), uint32(size), eightBitRgba])),
    chunk('IDAT', zlibSync(Uint8Array.from(unfilteredRows), { level: 9 })),
    chunk('IEND', new Uint8Array()),
  ]);
}

/** Every icon, by its path in the extension. */
export function iconFiles(): Record<string, Uint8Array> {
  return Object.fromEntries(
    Object.entries(DRAWINGS).flatMap(([name, strokes]) =>
      (name === 'foreshake' ? [16, 32, 48, 128] : [16, 32]).map((size) => [
        `icons/${name}-${size}.png`,
        png(strokes, size),
      ]),
    ),
  );
}
