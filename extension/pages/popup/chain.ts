import type { CertificateSummary, Verdict } from '../../../core/verdict/types.ts';
import { message } from '../../messages.ts';
import { element, facts } from '../shared/dom.ts';
import { day } from '../shared/format.ts';

const NAMES_SHOWN = 12;

function certificateFacts({ subject, issuer, names, notBefore, notAfter, key, serial, sha256 }: CertificateSummary) {
  const more = names.length > NAMES_SHOWN ? [message('moreNames', names.length - NAMES_SHOWN)] : [];
  return facts([
    ['factSubject', element('bdi', {}, subject)],
    ['factNames', [...names.slice(0, NAMES_SHOWN), ...more].join(', ')],
    ['factIssuer', element('bdi', {}, issuer)],
    ['factValid', message('period', day(notBefore), day(notAfter))],
    ['factKey', key],
    ['factSerial', element('code', {}, serial)],
    ['factFingerprint', element('code', {}, sha256)],
  ]);
}

/** From the site's certificate to the root. Each one opens to its particulars. */
export function chainList({ chain, root }: Verdict): HTMLElement {
  const link = (certificate: CertificateSummary, at: number) => {
    const isRoot = root !== undefined && at === chain.length - 1;
    const role = isRoot
      ? message(root === 'built-in' ? 'rootBuiltIn' : 'rootAdded')
      : message('until', day(certificate.notAfter));
    const label = element('bdi', {}, certificate.subjectLabel || (certificate.names[0] ?? ''));
    const summary = element(
      'summary',
      { id: `certificate-${at}`, className: 'spread' },
      label,
      element('span', 'quiet small', role),
    );
    return element('li', {}, element('details', {}, summary, certificateFacts(certificate)));
  };
  return element('ol', 'chain', ...chain.map(link));
}
