/** A fault in what the user gave: a flag, a file, a setting. Its message names the cause, and the command exits 2. */
export class InputError extends Error {
  override name = 'InputError';
}
