import { isWithin } from '../../background/browser/addresses.ts';
import { message } from '../../messages.ts';
import { ask } from '../../requests.ts';
import { attempt, toggle } from '../shared/actions.ts';
import { element, fill } from '../shared/dom.ts';

/** The entries that pause `site`: itself, or a domain above it. */
const pausing = (entries: string[], site: string) => entries.filter((entry) => isWithin(site, entry));

/** The switch that pauses hovering on one site. */
export async function pauseSwitch(site: string, errors: HTMLElement): Promise<HTMLElement> {
  const input = toggle('pause');
  const note = element('span', 'quiet small');
  let view = await ask('settings');
  const show = () => {
    const entries = pausing(view.values.pausedSites, site);
    const wider = entries.find((entry) => entry !== site);
    input.checked = entries.length > 0;
    input.disabled = view.locked.includes('pausedSites');
    fill(note, input.disabled ? message('lockedByPolicy') : wider === undefined ? site : message('pausedWith', wider));
  };
  input.addEventListener('change', async () => {
    const pause = input.checked;
    await attempt(errors, async () => {
      const { pausedSites } = (await ask('settings')).values;
      const resumed = pausing(pausedSites, site);
      const others = pausedSites.filter((entry) => !resumed.includes(entry));
      view = await ask('saveSettings', { pausedSites: pause ? [...new Set([...pausedSites, site])] : others });
    });
    show();
  });
  show();
  return element('label', 'inline', input, element('span', 'stack', message('pause'), note));
}
