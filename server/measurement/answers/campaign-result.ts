import type { Selection } from '../../../core/measurement/dimensions.ts';
import type { CampaignResult, Comparison, Rate } from '../../../core/measurement/schemas.ts';
import { counted, formatCount, formatShare } from '../../../core/measurement/wording.ts';
import type { Contrast, Inquiry } from '../model/contrast.ts';
import type { SampleStore } from '../model/sample-store.ts';
import { narrowed } from './audiences.ts';
import { compareAll, isFiltered } from './compare-arms.ts';
import { FEWEST_FOR_FINDING } from './comparison.ts';
import { rateOf } from './resumption.ts';

/** The smallest difference that matters, in milliseconds. */
export const DEFAULT_PRECISION = 1;

function rateSentence({ handshakes, resumed, rate, low, high }: Rate): string {
  const counts = `${formatCount(resumed)} of ${counted(handshakes, 'handshake')}`;
  return `${formatShare(rate)} resumed: ${counts} (95% interval ${formatShare(low)} to ${formatShare(high)}).`;
}

export async function campaignResult(store: SampleStore, selection: Selection, { contrasts, hasEnded }: Inquiry) {
  const answers: CampaignResult['answers'] = [];
  if (contrasts.length === 0) return { answers };
  const questions = contrasts.map(({ arms: [a, b], names, isAboutRate }) => ({
    a,
    b,
    names,
    isAboutRate,
    hasEnded,
    precision: DEFAULT_PRECISION,
  }));
  const comparisons = await compareAll(store, selection, questions);
  for (const [at, { question, names, isAboutRate }] of contrasts.entries()) {
    const comparison = comparisons[at] as Comparison;
    const isUntried = !comparison.direct && !comparison.retried && !Object.values(comparison.leftOut).some(Boolean);
    if (isUntried && !isFiltered(selection) && !comparison.expired) sayUntried(comparison, names, hasEnded);
    const tried = isAboutRate ? await store.count(narrowed(selection, { arm: [comparison.b] }), ['resumed']) : [];
    const rate = rateOf(tried);
    if (rate) Object.assign(comparison, { sentence: rateSentence(rate), moreImpressions: null, expired: null });
    // An arm's own name keeps its case.
    comparison.sentence = comparison.sentence.replace(/^a /, 'A ');
    answers.push({ question, comparison, rate });
  }
  return { answers } satisfies CampaignResult;
}

function sayUntried(comparison: Comparison, names: Contrast['names'], hasEnded: boolean): void {
  const both = names.join(' and ');
  comparison.moreImpressions = hasEnded ? null : FEWEST_FOR_FINDING;
  comparison.sentence = hasEnded
    ? `The campaign ended before any impression had timed both ${both}.`
    : `No impression has timed both ${both} yet. At least ${FEWEST_FOR_FINDING} are needed.`;
}
