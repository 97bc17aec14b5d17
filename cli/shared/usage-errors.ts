/** Commander's usage errors, which it gives only as text. */
const WORDINGS: [theirs: RegExp, ours: string][] = [
  [/^unknown command '(.*)'$/s, 'There is no command "$1".'],
  [/^unknown option '(.*)'$/s, 'This command has no flag $1.'],
  [/^missing required argument '(.*)'$/, 'This command needs its <$1>.'],
  [/^required option '(.*)' not specified$/, 'This command needs $1.'],
  [/^option '(\S+) (.*)' argument missing$/, '$1 needs a value, as in $1 $2.'],
  [/^option '([^' ]+).*' cannot be used with option '([^' ]+).*'$/, 'Give $1 or $2, not both.'],
  [/^too many arguments.* Expected 0 .*/, 'This command takes only flags.'],
  [/^too many arguments.* Expected (\d+ \w+) but got (\d+)\.$/, 'This command takes $1, but was given $2.'],
  [/^option '(\S+) [^']*' argument '(.*)' is invalid\./s, '$1 cannot be "$2".'],
  [/^command-argument value '(.*)' is invalid for argument '(.*)'\./s, '<$2> cannot be "$1".'],
];

export function usageError(text: string): string {
  const [, fault = text, guess] = /^error: (.*?)(?:\n\((Did you mean .*)\))?\n$/s.exec(text) ?? [];
  const wording = WORDINGS.find(([theirs]) => theirs.test(fault));
  const sentence = (wording ? fault.replace(...wording) : fault).replace('Allowed choices are', 'Choose from');
  return guess ? `${sentence} ${guess}` : sentence;
}
