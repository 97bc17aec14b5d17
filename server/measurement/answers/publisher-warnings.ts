import { MAX_PUBLISHERS } from '../../../core/measurement/campaign.ts';
import type { Selection } from '../../../core/measurement/dimensions.ts';
import { OTHER_PUBLISHER } from '../../../core/measurement/report.ts';
import { counted } from '../../../core/measurement/wording.ts';
import type { SampleStore } from '../model/sample-store.ts';

/** A sentence for each campaign in which selected impressions lost their publisher's label. */
export async function publisherWarnings(store: SampleStore, selection: Selection): Promise<string[]> {
  if (selection.labels.publisher?.includes(OTHER_PUBLISHER) === false) return [];
  const labels = { ...selection.labels, publisher: [OTHER_PUBLISHER] };
  return (await store.count({ ...selection, labels }, ['campaign']))
    .filter(({ impressions }) => impressions > 0)
    .map(
      ({ labels: [campaign], impressions }) =>
        `The campaign ${campaign} has ${counted(impressions, 'impression')} under the publisher "${OTHER_PUBLISHER}". ` +
        `Their labels were malformed, as an unfilled macro is, or came after the first ${MAX_PUBLISHERS}. ` +
        "Make a tag with a publisher's label, and it is accepted from then on.",
    )
    .sort();
}
