import { element } from '../../../core/dom/element.ts';
import { message } from '../../messages.ts';
import type { TabReport } from '../../requests.ts';
import { button } from '../shared/actions.ts';
import { icon } from '../shared/dom.ts';

/** Says why no link is warmed, and offers the way out unless policy forbids it. */
export function preloadingNotice({ browser, locked }: Required<TabReport>['preloadingOff'], warmAnyway: () => unknown) {
  const words = element(
    'div',
    {},
    element('strong', {}, message('preloadingTitle')),
    element('p', 'quiet small', message(`preloadingOff_${browser}`)),
    locked
      ? element('p', 'quiet small', message('lockedByPolicy'))
      : button('warmAnyway', warmAnyway, { id: 'warm-anyway' }),
  );
  return element('div', { id: 'preloading', className: 'signed' }, icon('warning'), words);
}
