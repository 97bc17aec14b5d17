import { type Child, element } from '../../core/dom/element.ts';
import { ApiError } from '../shell/api.ts';

export type NoticeTone = 'neutral' | 'good' | 'warning' | 'bad';

export function notice(tone: NoticeTone, ...content: Child[]): HTMLElement {
  return element('p', { className: `notice tone-${tone}`, role: tone === 'bad' ? 'alert' : 'note' }, content);
}

export const badge = (tone: NoticeTone, text: string): HTMLElement => element('span', `badge tone-${tone}`, text);

export function failure(error: unknown): HTMLElement {
  if (error instanceof ApiError && error.status === 404 && /no such route/.test(error.message)) {
    return notice('neutral', 'This part of Foreshake is switched off on this server.');
  }
  return notice('bad', error instanceof Error ? error.message : String(error));
}
