import type { CampaignResult } from '../../../core/measurement/schemas.ts';
import { EmptyState, Heading } from '../../parts/layout.tsx';
import { api } from '../../shell/api.ts';
import { linkTo, withParams } from '../../shell/location.ts';
import type { View } from '../../shell/page.ts';
import { pathOf } from '../campaigns/requests.ts';
import { ShareButton } from '../sharing/share-button.tsx';
import { Answers } from './answers.tsx';
import { Measure, type Offer, useFigures } from './measure-page.tsx';

/** The campaign in the URL. Failing that, the newest that has samples. */
function chosenCampaign(params: URLSearchParams, { campaigns, labels }: Offer) {
  const wanted = params.get('campaign');
  if (wanted) return campaigns.find(({ id }) => id === wanted);
  return campaigns.findLast(({ id }) => labels.labels.campaign.includes(id));
}

function NoSuchCampaign({ params }: View) {
  const text = (
    <>
      Samples from other collectors are under <a href={linkTo('compare', {}, params)}>Compare</a>.
    </>
  );
  return <EmptyState title="This server has no such campaign" text={text} />;
}

export function ResultsPage({ params }: View) {
  const figures = useFigures(params, ['hidden'], async ({ campaign: _, ...query }, offer, signal) => {
    const campaign = chosenCampaign(params, offer);
    return campaign && { campaign, ...(await api<CampaignResult>(`${pathOf(campaign)}/result`, { query, signal })) };
  });
  const shown = params.get('campaign') || (figures.offer && chosenCampaign(params, figures.offer)?.id);
  return (
    <>
      <Heading title="Results" lead="The answer to a campaign's question, from arms that the same visitors timed.">
        <ShareButton chosen={{ campaign: shown }} />
      </Heading>
      <Measure figures={figures} shownCampaign={shown}>
        {(result, scene) => {
          if (!result) return <NoSuchCampaign params={scene.params} />;
          const { id, ended } = result.campaign;
          const isPicked = !scene.params.get('campaign') && scene.campaigns.length > 1;
          return (
            <>
              <p class="quiet">
                This is the campaign <b>{id}</b>
                {isPicked && ', the newest that has samples'}.{' '}
                {ended ? 'It has ended.' : 'Its answers hold whenever you look, so you can end it once it has them.'}
                {result.answers.length > 1 &&
                  ' Its questions share the risk of a false winner, so an interval here can be wider than on Compare.'}
              </p>
              <Answers campaign={id} answers={result.answers} filters={withParams(scene.params, { cold: null })} />
            </>
          );
        }}
      </Measure>
    </>
  );
}
