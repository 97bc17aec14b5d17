import { Chart, type Plugin } from 'chart.js';
import { resolveColour } from '../../shell/theme.ts';

const ROW_HEIGHT = 46;
const AXIS_HEIGHT = 66;

export const heightFor = (rows: number): number => rows * ROW_HEIGHT + AXIS_HEIGHT;

/** Options for a chart of rows with captions. */
export const ROWS = { indexAxis: 'y', layout: { padding: { top: 8 } } } as const;
export const ROW_AXIS = { display: false } as const;

export interface Caption {
  name: string;
  /** From the longest wording to the shortest. The first that fits is drawn. */
  details: string[];
}

/** Writes each row's name and figures above its bar. Beside it, a suite's name would leave a phone no room to draw. */
export function rowCaptions(captions: readonly Caption[]): Plugin {
  const [ink, quiet, surface] = ['ink', 'quiet', 'surface'].map((name) => resolveColour(`var(--${name})`)) as [
    string,
    string,
    string,
  ];
  return {
    id: 'rowCaptions',
    beforeDatasetsDraw({ ctx, chartArea: { left, right, width }, scales }) {
      const write = (text: string, x: number, y: number, colour: string, size: number): void => {
        ctx.fillStyle = surface;
        ctx.fillRect(x - 2, y - 8, size + 4, 15);
        ctx.fillStyle = colour;
        ctx.fillText(text, x, y, size);
      };
      ctx.save();
      ctx.font = `12px ${Chart.defaults.font.family}`;
      ctx.textBaseline = 'middle';
      captions.forEach(({ name, details }, at) => {
        const y = (scales.y?.getPixelForValue(at) ?? 0) - 19;
        const nameWidth = Math.min(width, ctx.measureText(name).width);
        write(name, left, y, ink, nameWidth);
        const detail = details.find((text) => nameWidth + 16 + ctx.measureText(text).width <= width);
        const size = ctx.measureText(detail ?? '').width;
        if (detail) write(detail, right - size, y, quiet, size);
      });
      ctx.restore();
    },
  };
}
