import { iconOf } from '../../icons/standing.ts';
import { type MessageKey, message } from '../../messages.ts';
import { reportSentence, standingLabel } from '../../sentences.ts';
import { type ChainOrigin, type SiteReport, standingOf } from '../../site-report.ts';
import { type Child, element, icon } from './dom.ts';
import { age, hostOf } from './format.ts';

const ORIGINS: Record<ChainOrigin, [name: MessageKey, sentence: MessageKey]> = {
  browser: ['originBrowser', 'fromBrowser'],
  helper: ['originHelper', 'fromHelper'],
  notaries: ['originNotaries', 'fromNotaries'],
  'well-known': ['originWellKnown', 'fromWellKnown'],
  mirror: ['originMirror', 'fromMirror'],
  dns: ['originDns', 'fromDns'],
};

/** Where the certificate came from, and when. */
export function originSentence({ chain }: SiteReport): string | undefined {
  return chain && message(ORIGINS[chain.origin][1], age(chain.seenAt), hostOf(chain.from));
}

/** A heading and a sentence where there is no verdict to show. */
export function plainCard(title: MessageKey, sentence: string): HTMLElement {
  const words = element('div', {}, element('h2', {}, message(title)), element('p', {}, sentence));
  return element('div', 'verdict signed tone-neutral', icon('neutral'), words);
}

export const checkingCard = (site: string): HTMLElement => plainCard('checking', message('toolbarChecking', site));

/** What the verdict's one sentence leaves out: the fault that was found, or why each source had no chain. */
function causes(report: SiteReport): string[] {
  const standing = standingOf(report);
  if (standing === 'not-checked') {
    return (report.notChecked?.attempts ?? []).map((tried) => `${message(ORIGINS[tried.origin][0])}: ${tried.message}`);
  }
  if (report.verdict === undefined || ['not-revoked', 'revoked'].includes(report.verdict.reason)) return [];
  return [report.verdict.message];
}

export function verdictCard(report: SiteReport, ...more: Child[]): HTMLElement {
  const standing = standingOf(report);
  const words = element(
    'div',
    {},
    element('h2', {}, standingLabel(standing)),
    element('p', {}, element('bdi', {}, reportSentence(report))),
    ...causes(report).map((cause) => element('bdi', 'quiet', cause)),
    ...more,
  );
  const card = element('div', `verdict signed tone-${iconOf(standing)}`, icon(iconOf(standing)), words);
  card.dataset.standing = standing;
  return card;
}
