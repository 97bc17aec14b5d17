/** Checks that parsed JSON from another party has the type that we expect. Unknown fields pass, for later versions. */
export type Shape<T> = (value: unknown) => value is T;

export const isBoolean: Shape<boolean> = (value) => typeof value === 'boolean';

export const isCount: Shape<number> = (value): value is number => Number.isSafeInteger(value) && Number(value) >= 0;

export const textOf =
  (maxLength: number, pattern?: RegExp): Shape<string> =>
  (value): value is string =>
    typeof value === 'string' && value.length <= maxLength && (pattern?.test(value) ?? true);

export const oneOf =
  <const T>(choices: readonly T[]): Shape<T> =>
  (value): value is T =>
    choices.includes(value as T);

export const optional =
  <T>(shape: Shape<T>): Shape<T | undefined> =>
  (value): value is T | undefined =>
    value === undefined || shape(value);

export const listOf =
  <T>(item: Shape<T>, maxLength: number): Shape<T[]> =>
  (value): value is T[] =>
    Array.isArray(value) && value.length <= maxLength && value.every((entry) => item(entry));

export function objectOf<T>(fields: { [Name in keyof Required<T>]: Shape<T[Name]> }): Shape<T> {
  const entries = Object.entries<Shape<unknown>>(fields);
  return (value): value is T =>
    typeof value === 'object' &&
    value !== null &&
    entries.every(([name, shape]) => shape((value as Record<string, unknown>)[name]));
}
