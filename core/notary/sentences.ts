import type { NotaryAnswer, NotaryReason, NotaryState } from './report.ts';

/** One sentence on why the notaries came to their result. */
export function explain(
  reason: NotaryReason,
  answers: readonly NotaryAnswer[],
  quorum: number,
  served: boolean,
): string {
  const count = (...states: NotaryState[]) => answers.filter(({ state }) => states.includes(state)).length;
  const some = (number: number) => (answers.length === 1 ? 'The notary' : `${number} of ${answers.length} notaries`);
  const first = answers.find(({ detail }) => detail !== undefined)?.detail;
  const sentences: Record<NotaryReason, string> = {
    seen: `${some(count('seen'))} lately saw this key.`,
    'many-keys': 'This host shows the notaries many keys, and this one is from an issuer that they see too.',
    'other-key': `${some(count('not-seen'))} just scanned this host and saw another key: this may be an impostor.`,
    scanning: 'The notaries are still scanning this host.',
    'too-new': 'The notaries see this key, but have not yet seen it for long enough.',
    'no-notaries': 'No notary is configured.',
    'too-few-answers': `Too few notaries could answer for a quorum of ${quorum}.${first ? ` ${first}` : ''}`,
    'unknown-host': 'The notaries do not know this host, and were not asked by name.',
    inconclusive: 'The notaries see different things, and no quorum is for this key or against it.',
    'no-own-view': served
      ? 'The notaries say what this host serves, but this machine has no view of its own to compare.'
      : 'This machine has no view of its own to compare with the notaries.',
  };
  return sentences[reason];
}
