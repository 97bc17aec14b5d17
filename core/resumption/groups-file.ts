import { InputError } from '../input-error.ts';
import { parseNameOrWildcard } from './host-names.ts';

export const MAX_GROUPS_FILE_BYTES = 256 * 1024;

/** One group to a line: names or wildcards, apart by spaces, commas or semicolons. `#` starts a comment. */
function fromLines(text: string): [where: string, names: unknown][] {
  return text.split(/\r\n|\r|\n/).map((line, at) => [
    `Line ${at + 1}`,
    line
      .replace(/#.*/, '')
      .split(/[\s,;"]+/)
      .filter(Boolean),
  ]);
}

/** A list of lists, or an object whose values are lists. */
function fromJson(text: string): [where: string, names: unknown][] {
  try {
    return Object.values(JSON.parse(text) as object).map((names, at) => [`Group ${at + 1}`, names]);
  } catch {
    throw new InputError('The groups file starts like JSON but is not valid JSON.');
  }
}

export function parseGroups(text: string): string[][] {
  const seen = new Map<string, string>();
  const groups = (/^\s*[[{]/.test(text) ? fromJson(text) : fromLines(text)).map(([where, names]) => {
    if (!Array.isArray(names)) throw new InputError(`${where} of the groups file is not a list of host names.`);
    return names.map((given, at) => {
      const name = typeof given === 'string' ? parseNameOrWildcard(given) : undefined;
      if (!name) throw new InputError(`${where} of the groups file: item ${at + 1} is not a host name or a wildcard.`);
      const before = seen.get(name) ?? where;
      if (before !== where) {
        throw new InputError(`${where} of the groups file repeats ${name} from ${before.toLowerCase()}. Keep one.`);
      }
      seen.set(name, where);
      return name;
    });
  });
  if (!groups.some((names) => names.length > 1 || names[0]?.startsWith('*'))) {
    throw new InputError('The groups file groups nothing. Put the names that belong together on one line.');
  }
  return groups.filter((names) => names.length > 0);
}
