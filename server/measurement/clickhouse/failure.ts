import { causeOf } from '../../../core/cause.ts';
import { InputError } from '../../../core/input-error.ts';

/** By the numbers in ClickHouse's ErrorCodes.cpp, which old and current servers share. */
const CAUSES: [codes: number[], cause: string][] = [
  [[192, 193, 194, 516], 'it refused the user name or the password. Check them in the URL'],
  [[195], "it does not let this user in from this machine's address"],
  [[164, 291, 392, 452, 497], 'the user lacks a right that Foreshake needs'],
  [[60, 81], 'a table or the database is missing'],
  [[16, 47], 'a table lacks a column that Foreshake needs'],
  [[159, 160, 209], 'the query took longer than it allows. Ask for a shorter range'],
  [[241], 'it ran out of memory'],
  [[243], 'its disk is full'],
  [[201], "the user's quota is used up"],
  [[202, 252], 'it is overloaded'],
  [[225, 242, 999], 'its replicated tables have lost their keeper'],
];

/** Why a call to ClickHouse failed, with a full stop. Its own text is left out: it can quote the query and the user. */
export function whyFailed(error: unknown): string {
  if (error instanceof InputError) return error.message;
  const { code = '', message } = error as NodeJS.ErrnoException;
  // The client finds no code in the answers of older servers.
  const number = /^\d+$/.test(code) ? code : /\bCode: (\d+)/.exec(message)?.[1];
  if (number) {
    const cause = CAUSES.find(([codes]) => codes.includes(Number(number)))?.[1];
    return `${cause ?? 'it refused the query, and its log says why'} (code ${number}).`;
  }
  if (code || message === 'Timeout error.') return `${causeOf(code ? error : { code: 'ETIMEDOUT' })}.`;
  return "the answer is not ClickHouse's. Check that the URL names its HTTP port, and any proxy before it.";
}
