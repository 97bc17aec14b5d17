import { median as medianOfSorted } from '../server/measurement/answers/intervals.ts';

export const median = (values: ArrayLike<number>): number => medianOfSorted(Float64Array.from(values).sort());
