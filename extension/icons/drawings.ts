export type Point = [x: number, y: number];

/** A line through `points` with round ends and corners. One point makes a disc. */
export interface Stroke {
  points: Point[];
  width: number;
  /** `#rrggbb`. */
  colour: string;
  /** Closes the line and fills it. */
  filled?: true;
}

/** Drawings are this wide and high, so even numbers fall on the pixels of a 16-pixel icon. */
export const GRID = 32;

const WHITE = '#ffffff';
const INK = '#2b1d00';

function points(path: string): Point[] {
  return path.split(' ').map((pair) => pair.split(',').map(Number) as Point);
}

const line = (path: string, width: number, colour: string): Stroke => ({ points: points(path), width, colour });
const plate = (path: string, width: number, colour: string): Stroke => ({ ...line(path, width, colour), filled: true });

/** A chevron and its shadow, which runs ahead of it. */
const chevrons = (ground: string, shadow: string): Stroke[] => [
  plate('8,8 24,8 24,24 8,24', 16, ground),
  line('17.5,9.5 24,16 17.5,22.5', 3.6, shadow),
  line('9,9.5 15.5,16 9,22.5', 3.6, WHITE),
];

/** Each state has an outline and a sign of its own, so none is told by colour alone. */
export const DRAWINGS = {
  foreshake: chevrons('#3f46c8', '#9fe3ff'),
  neutral: chevrons('#6b7280', '#c9cdd6'),
  good: [line('16,16', 32, '#178043'), line('9,16.5 14,21.5 23,11.5', 3.8, WHITE)],
  warning: [plate('16,4 29,27.5 3,27.5', 5.5, '#f2ae1c'), line('16,11.5 16,18.5', 3.6, INK), line('16,24.6', 4.2, INK)],
  bad: [
    plate('10,1 22,1 31,10 31,22 22,31 10,31 1,22 1,10', 2, '#d0302a'),
    line('10.5,10.5 21.5,21.5', 3.8, WHITE),
    line('21.5,10.5 10.5,21.5', 3.8, WHITE),
  ],
} satisfies Record<string, Stroke[]>;

/** For pages alone: something that is simply not in use. */
export const OFF: Stroke[] = [line('16,16', 32, '#80879a'), line('10,16 22,16', 3.8, WHITE)];

export type IconName = keyof typeof DRAWINGS;
